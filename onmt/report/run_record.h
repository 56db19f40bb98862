// What a run's report shows. Its size is bounded, however long the run. It is stored in the page,
// and docs/formats.md lists the fields.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

// Appended to -save_model.
inline constexpr const char* kReportSuffix = "_report.html";

// Values by update. Past kMaxPoints, neighbours are averaged, over spans of equal width.
struct Curve {
  static constexpr Index kMaxPoints = 400;

  struct Point {
    Index update = 0;  // The last update in this mean.
    double value = 0;
    Index count = 1;  // The number of values in this mean.
  };

  std::vector<Point> points;
  Index width = 1;  // In updates.

  // Ignores a value that is not finite.
  void add(Index update, double value);
  void forget_after(Index update);
};

struct Sample {
  std::string source;
  std::string reference;
  std::string output;
};

struct BestModel {
  std::string file;
  double score = 0;
  Index update = 0;  // 0 if it is not known.
  Index epoch = 0;
  std::vector<Sample> samples;
  std::map<std::string, double> final_scores;  // On the validation set, once the run has finished.
};

struct RunWarning {
  Index time = 0;  // Of the first occurrence, in Unix seconds.
  std::string text;
  Index count = 1;
};

// What is known before the first update.
struct RunSetup {
  std::string name;
  std::string model_type;
  Index parameters = 0;
  std::string device;
  Index workers = 1;
  std::string data;  // The checksum of the first data set.
  std::string validation_metric;
  Index last_update = 0;  // 0 if the run has no end.
  std::map<std::string, std::string> options;
  std::set<std::string> chosen;  // The options that differ from their defaults.
};

struct RunRecord {
  static constexpr Index kMaxWarnings = 50;

  RunSetup setup;
  std::string status = "running";  // Or a status of RunSummary.
  std::string reason;
  Index time = 0;  // When it was written, in Unix seconds.
  double seconds = 0;
  Index updates = 0;
  Index epoch = 0;
  std::map<std::string, Curve> curves;  // "train/loss", "validation/accuracy"...
  std::optional<BestModel> best;
  std::vector<RunWarning> warnings;  // The first and the latest.
  Index omitted_warnings = 0;

  void add_warning(const RunWarning& warning);
};

}  // namespace onmt
