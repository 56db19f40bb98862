#pragma once

#include <functional>

#include "onmt/base/index.h"
#include "onmt/base/stopwatch.h"

namespace onmt {

// Shows how far a long job is, and the time left: on a terminal's status line, or else in the log.
class JobProgress {
 public:
  // `count_all` gives the job's size, or 0 if that is unknown. It is called only if the job is
  // long.
  explicit JobProgress(std::function<Index()> count_all) : count_all_(std::move(count_all)) {}
  JobProgress(const JobProgress&) = delete;
  JobProgress& operator=(const JobProgress&) = delete;
  ~JobProgress();

  void add(Index texts);

 private:
  std::function<Index()> count_all_;
  Index all_ = 0;
  Index done_ = 0;
  Stopwatch stopwatch_;
  double shown_at_ = 0;
};

// 0 unless the path is a regular file.
Index count_lines(const std::string& path);

}  // namespace onmt
