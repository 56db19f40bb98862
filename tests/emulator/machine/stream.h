// A stream is as lazy as CUDA allows: its work runs only once the host waits for it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "tests/emulator/hooks.h"

namespace onmt::emulator {

struct Work {
  std::function<void()> run;
  bool is_kernel = false;
};

using Graph = std::vector<Work>;

class Stream {
 public:
  explicit Stream(int device) : device_(device) {}

  int device() const { return device_; }

  // Queues the work and counts it in `counter`, or adds it to the graph that is being captured.
  cudaError_t submit(Work work, std::int64_t& counter);

  // How much work was ever queued.
  std::int64_t end() const { return finished_ + std::ssize(queue_); }

  void run_until(std::int64_t end);
  void drain() { run_until(end()); }

  bool is_capturing() const { return capture_.has_value(); }
  void begin_capture() { capture_.emplace(); }
  cudaError_t invalidate_capture();    // Returns the error for the call that caused it.
  std::optional<Graph> end_capture();  // Nothing if the capture was invalidated.

 private:
  struct Capture {
    Graph graph;
    bool invalidated;
  };

  int device_;
  std::deque<Work> queue_;
  std::int64_t finished_ = 0;
  std::optional<Capture> capture_;
};

}  // namespace onmt::emulator
