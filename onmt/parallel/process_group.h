#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

// One worker's host-side connection to the others. All workers must make the same calls in the same
// order.
class ProcessGroup {
 public:
  struct Place {
    Index rank = 0;
    Index size = 1;
    Index local_rank = 0;  // Among those on this host.
    Index local_size = 1;
  };

  virtual ~ProcessGroup() = default;

  virtual Place place() const = 0;
  // All-gather: returns what each worker passed, by rank.
  virtual std::vector<std::string> gather(std::string_view own) = 0;

  // Takes the exception that is being handled as the cause, unless another worker has failed
  // before.
  virtual void note_failure() {}

  // Counts the collective operations that this worker has reached, to show which rank is late.
  virtual std::atomic<Index>& progress() = 0;
  // The watchdog's thread calls these two. A worker that does not answer a poll has an empty entry.
  virtual void answer_polls() {}
  virtual std::vector<std::optional<Index>> poll_progress() = 0;
};

// What the MPI module provides: a group of processes, which can also sum host memory in place.
class LaunchedGroup : public ProcessGroup {
 public:
  // Raise this with any change to this file.
  static constexpr int kInterfaceVersion = 2;

  virtual void start_sum(std::span<float> values) = 0;
  virtual void finish_sums() = 0;
  // Call this after a successful run. Any other exit makes the launcher end the job.
  virtual void leave() = 0;
};

}  // namespace onmt
