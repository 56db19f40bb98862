#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

// One worker's way to reach the others from the host. All must make the same calls in the same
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
  // What each worker passed, by rank.
  virtual std::vector<std::string> gather(std::string_view own) = 0;

  // The exchanges that this worker has reached. It shows who is holding up the rest.
  virtual std::atomic<Index>& progress() = 0;
  // These two are for the watchdog's thread. The call has no entry for a worker that is silent.
  virtual void answer_roll_calls() {}
  virtual std::vector<std::optional<Index>> call_roll() = 0;
};

// What the MPI module provides: a team of processes, which can also sum host memory in place.
class LaunchedGroup : public ProcessGroup {
 public:
  // Raise it with any change to this file.
  static constexpr int kInterfaceVersion = 1;

  virtual void start_sum(std::span<float> values) = 0;
  virtual void finish_sums() = 0;
  // After a run that went well. Any other exit makes the launcher end the job.
  virtual void leave() = 0;
};

}  // namespace onmt
