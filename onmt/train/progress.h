#pragma once

#include <string>

#include "onmt/base/stopwatch.h"
#include "onmt/train/train_step.h"

namespace onmt {

// Logs OpenNMT's progress lines, or draws a progress bar on a terminal.
class Progress {
 public:
  struct Position {
    Index epoch;
    Index iteration;  // Updates done in this epoch.
    Index iterations;
    Index update;
    Index last_update;  // 0 if the run has no end.
    double rate;
  };

  Progress(std::string_view optimizer, Index report_every, MetricsLog& metrics)
      : optimizer_(optimizer), report_every_(report_every), metrics_(metrics) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  bool is_line_due(const Position& position) const;
  // `seconds` is what the update took, so that speeds leave out validation and saving.
  void add(const UpdateResult& result, double seconds, const Position& position);

 private:
  struct Totals {
    double seconds = 0;
    double source_tokens = 0;
    double target_tokens = 0;
    double negative_log_likelihood = 0;
    std::map<std::string, double> other_losses;

    void add(const UpdateResult& result, double update_seconds);
    void decay(double factor);
    double perplexity() const;
  };

  void write_line(const Position& position);
  void draw_bar(const Position& position);

  std::string optimizer_;
  Index report_every_;
  MetricsLog& metrics_;
  Totals since_line_;
  Totals recent_;
  Index updates_ = 0;
  Stopwatch since_start_;
  Stopwatch since_drawing_;
};

}  // namespace onmt
