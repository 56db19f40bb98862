#include "onmt/base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

#include "onmt/base/stopwatch.h"

namespace onmt {
namespace {

// Waking a sleeper costs more than most loops do, so idle workers spin for this long first.
constexpr double kSpinSeconds = 500e-6;
constexpr int kSpinsBeforeYield = 256;

void relax(int spins) {
  if (spins >= kSpinsBeforeYield) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// The tightest CPU quota of this process's cgroup and its ancestors.
Index quota_cores(Index cores) {
  const auto cap = [&](std::istream& quota_file, std::istream& period_file) {
    Index quota = 0;
    Index period = 0;
    if (quota_file >> quota && period_file >> period && quota > 0 && period > 0)
      cores = std::min(cores, ceil_div(quota, period));
  };
  std::ifstream version1_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream version1_period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  cap(version1_quota, version1_period);

  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      std::ifstream limit("/sys/fs/cgroup" / group / "cpu.max");
      cap(limit, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return cores;
}

}  // namespace

Index usable_cores() {
  cpu_set_t allowed;
  const Index cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : Index(std::thread::hardware_concurrency());
  return quota_cores(std::max<Index>(cores, 1));
}

ThreadPool::ThreadPool(Index threads)
    : shares_(std::min<Index>(threads > 0 ? threads : usable_cores(), kInside)) {
  try {
    for (Index thread = 1; thread < size(); ++thread)
      workers_.emplace_back([this, thread] { serve(thread); });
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
  for (int spins = 0; (state_ & kInside) != 0; spins += spins < kSpinsBeforeYield) relax(spins);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::serve(Index thread) {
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
      relax(spins);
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
