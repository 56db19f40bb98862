// A stream is as lazy as CUDA allows: its work runs only once the host waits for it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "tests/emulator/hooks.h"

namespace onmt::emulator {

struct Work {
  std::function<void()> run;
  bool is_kernel = false;
  std::function<bool()> is_ready;  // If given, the stream stalls here until it says yes.
};

using Graph = std::vector<Work>;

class Stream {
 public:
  explicit Stream(int device) : device_(device) {}

  int device() const { return device_; }

  // Queues the work and counts it in `counter`, or adds it to the graph that is being captured.
  cudaError_t submit(Work work, std::int64_t& counter);

  // Holds later work back until `other` has run up to `place`.
  void wait_for(std::shared_ptr<Stream> other, std::int64_t place);

  // How much work was ever queued.
  std::int64_t end() const { return finished_ + std::ssize(queue_); }

  bool has_run(std::int64_t end) const { return finished_ >= end; }
  // Runs the work before `end` as far as it is ready. Returns whether all of it has run.
  bool try_run_until(std::int64_t end);
  // Blocks as CUDA does, and lets go of the machine's lock meanwhile, which must be held just once.
  void run_until(std::int64_t end);
  void drain() { run_until(end()); }

  bool is_capturing() const { return capture_.has_value(); }
  bool is_captured_by_this_thread() const;
  bool capture_binds_this_thread() const;
  void begin_capture(cudaStreamCaptureMode mode);
  cudaError_t invalidate_capture();    // Returns the error for the call that caused it.
  std::optional<Graph> end_capture();  // Nothing if the capture was invalidated.

 private:
  struct Capture {
    Graph graph;
    std::thread::id thread;
    cudaStreamCaptureMode mode;
    bool invalidated;
  };

  int device_;
  std::deque<Work> queue_;
  std::int64_t finished_ = 0;
  std::optional<Capture> capture_;
};

}  // namespace onmt::emulator
