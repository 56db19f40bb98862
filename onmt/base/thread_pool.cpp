#include "onmt/base/thread_pool.h"

#include <algorithm>
#include <utility>

#include "onmt/base/stopwatch.h"

namespace onmt {
namespace {

// Waking a thread costs more than most loops do, so idle workers spin for this long first.
constexpr double kSpinSeconds = 500e-6;
constexpr int kSpinsBeforeYield = 256;

void spin_once(int spins) {
  if (spins >= kSpinsBeforeYield) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

ThreadPool::ThreadPool(Index threads)
    : shares_(std::min<Index>(threads > 0 ? threads : usable_cores(), kActiveMask)) {
  try {
    for (Index thread = 1; thread < size(); ++thread)
      workers_.emplace_back([this, thread] { run_worker(thread); });
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  is_stopping_ = true;
  state_ += kLoop;
  state_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::for_each(Index count, Body body) {
  if (count <= 1 || size() == 1) {
    for (Index task = 0; task < count; ++task) body(task);
    return;
  }
  for (Index thread = 0; thread < size(); ++thread) {
    shares_[thread].next.store(ceil_div(count * thread, size()), std::memory_order_relaxed);
    shares_[thread].end = ceil_div(count * (thread + 1), size());
  }
  body_ = &body;
  state_ += kLoop + kOpen;
  state_.notify_all();

  run_tasks(0);
  state_ -= kOpen;
  for (int spins = 0; (state_ & kActiveMask) != 0; spins += spins < kSpinsBeforeYield)
    spin_once(spins);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::run_worker(Index thread) {
  for (std::uint32_t loop = 0;;) {
    std::uint32_t state = await_loop_after(loop);
    if (is_stopping_) return;
    bool has_joined = false;
    while (!has_joined && (state & kOpen) != 0)
      has_joined = state_.compare_exchange_weak(state, state + 1);
    if (has_joined) {
      run_tasks(thread);
      --state_;
    }
    loop = state / kLoop;
    if (is_stopping_) return;
  }
}

std::uint32_t ThreadPool::await_loop_after(std::uint32_t loop) {
  const Stopwatch idle;
  for (int spins = 0;; spins += spins < kSpinsBeforeYield) {
    const std::uint32_t state = state_;
    if (state / kLoop != loop) return state;
    if (spins == kSpinsBeforeYield && idle.seconds() > kSpinSeconds)
      state_.wait(state);
    else
      spin_once(spins);
  }
}

void ThreadPool::run_tasks(Index thread) {
  try {
    for (Index i = 0; i < size(); ++i) {
      Share& share = shares_[(thread + i) % size()];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const Index task = share.next.fetch_add(1, std::memory_order_relaxed);
        if (task < share.end) (*body_)(task);
      }
    }
  } catch (...) {
    const std::lock_guard lock(failure_mutex_);
    if (!failure_) failure_ = std::current_exception();
  }
}

}  // namespace onmt
