// The limits of the emulated compute capability.
#pragma once

#include <cstddef>

namespace onmt::emulator {

constexpr int kMaxBlockThreads = 1024;
constexpr std::size_t kMaxArgumentBytes = 4096;
constexpr std::size_t kDefaultSharedBytes = 48 << 10;  // More needs an opt-in.

struct Architecture {
  int capability;
  int threads_per_multiprocessor;
  int blocks_per_multiprocessor;
  int shared_kib_per_multiprocessor;
  int shared_kib_per_block;

  std::size_t max_shared_bytes() const { return std::size_t(shared_kib_per_block) << 10; }
  bool has_cooperative_launch() const { return capability >= 60; }
  bool has_bf16_and_tf32() const { return capability >= 80; }

  // How many such blocks one multiprocessor holds, if registers are no limit.
  int resident_blocks(int threads, std::size_t shared_bytes) const;
};

const Architecture& architecture();

}  // namespace onmt::emulator
