#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "onmt/base/function_ref.h"
#include "onmt/base/machine.h"

namespace onmt {

// Fork and join for loops as short as a few microseconds.
//
// Each thread starts on its own share of a loop, so the same loop finds its data in the same
// cache next time. It then steals tasks from other shares, so a preempted thread delays no other.
class ThreadPool {
 public:
  using Body = FunctionRef<void(Index task)>;

  // The caller counts as one of the threads. 0 means usable_cores().
  explicit ThreadPool(Index threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  Index size() const { return std::ssize(shares_); }

  // Runs tasks 0 to count - 1, and rethrows a task's exception. One caller at a time.
  void for_each(Index count, Body body);

 private:
  struct alignas(64) Share {
    std::atomic<Index> next;
    Index end = 0;
  };

  // The bits of state_: a count of active workers, whether more may join, and the loop's number.
  static constexpr std::uint32_t kActiveMask = 0xFFF;
  static constexpr std::uint32_t kOpen = 0x1000;
  static constexpr std::uint32_t kLoop = 0x2000;

  void run_worker(Index thread);
  std::uint32_t await_loop_after(std::uint32_t loop);
  void run_tasks(Index thread);
  void stop();

  std::vector<Share> shares_;
  const Body* body_ = nullptr;
  alignas(64) std::atomic<std::uint32_t> state_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::vector<std::thread> workers_;
};

}  // namespace onmt
