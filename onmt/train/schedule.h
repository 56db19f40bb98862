#pragma once

#include <optional>

#include "onmt/base/options.h"

namespace onmt {

struct ScheduleOptions {
  enum class Method { by_epoch, none, inverse_sqrt, linear, cosine };
  enum class Trigger { either, epoch_only, score_only };

  std::optional<double> learning_rate;
  Index warmup_steps = 0;
  Method decay_method = Method::by_epoch;
  Trigger decay = Trigger::either;
  double learning_rate_decay = 0.7;
  Index start_decay_at = 9;
  double start_decay_score_delta = 0;
  double min_learning_rate = 0;

  void describe(OptionSet& v);
  void check(double default_rate, bool has_end) const;
};

// The learning rate of each update: a linear warm-up, times one kind of decay.
class Schedule {
 public:
  // The decay so far. Checkpoints store it.
  struct State {
    double factor = 1;
    bool is_decaying = false;
  };

  // `last_update` is 0 for a run with no end.
  Schedule(const ScheduleOptions& options, double default_rate, Index last_update);

  // Updates count from 1.
  double rate(Index update, const State& state) const;

  // OpenNMT's decay. `gain` is how much better validation is than an epoch ago, if there was one.
  void end_epoch(Index epoch, std::optional<double> gain, State& state) const;

  bool is_below_minimum(Index update, const State& state) const;

 private:
  ScheduleOptions options_;
  double peak_;
  Index last_update_;
};

}  // namespace onmt
