// Schedules the threads of one block. Each warp runs as far ahead as its barriers allow, which is
// what exposes a missing one.
//
// Threads run one after another on the same fiber until one has to wait. That one keeps the fiber
// and the next takes another, so a kernel without barriers needs no switch between its threads.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tests/emulator/machine/architecture.h"
#include "tests/emulator/threads/launch.h"
#include "tests/emulator/threads/warp.h"

namespace onmt::emulator {

class Fiber;

class Block {
 public:
  enum class Stop { finished, at_grid_barrier };
  enum class Scope { block, grid };

  // For the host.
  void start(const Launch& launch, uint3 index, void* dynamic_shared);
  Stop run();

  // For the running thread.
  static Block& running();
  void wait(Scope scope, SourceLine where);
  std::uint64_t shuffle_xor(Lanes mask, std::uint64_t value, int lane_mask);
  Warp::Sums mma(const Warp::Fragments& fragments);
  void* dynamic_shared() const { return dynamic_shared_; }

 private:
  struct Thread {
    uint3 index;
    int warp;
    int lane;
    Fiber* fiber = nullptr;  // Null unless the thread has started, and waited since.
  };

  struct Barrier {
    Scope scope;
    SourceLine where;
    int arrived = 0;
  };

  static void run_threads();
  void lay_out_threads(dim3 size);
  void finish_thread();
  void suspend_thread();
  void switch_to(Thread* thread);
  Thread* select_next();
  bool pass_block_barrier();
  void wake(int warp, Lanes lanes);
  void wake_all();

  const Launch* launch_ = nullptr;
  uint3 index_{};
  dim3 size_{0, 0, 0};
  void* dynamic_shared_ = nullptr;

  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::array<int, kWarpSize> lane_order_{};
  std::array<Thread*, kMaxBlockThreads> ready_{};  // A stack: the last one runs next.
  int ready_count_ = 0;
  Thread* current_ = nullptr;
  Barrier barrier_{};
  int finished_ = 0;
};

}  // namespace onmt::emulator
