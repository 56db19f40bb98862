// A block's shared memory. `__shared__` variables are compiled as thread-local ones, so the static
// part is the thread-local storage of the kernel's module, which the blocks use in turn.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tests/emulator/hooks.h"
#include "tests/emulator/machine/poison.h"

namespace onmt::emulator {

// Lends a module's thread-local storage to a kernel, and then puts the host's values back.
class BorrowedThreadLocals {
 public:
  explicit BorrowedThreadLocals(const Kernel& kernel);
  BorrowedThreadLocals(const BorrowedThreadLocals&) = delete;
  BorrowedThreadLocals& operator=(const BorrowedThreadLocals&) = delete;
  ~BorrowedThreadLocals();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
  std::vector<std::byte> host_values_;
};

class SharedMemory {
 public:
  SharedMemory(std::span<std::byte> static_part, std::size_t dynamic_bytes);

  void* dynamic() { return dynamic_part_.data(); }

  void refill();  // With NaN, for a new block.
  void check_canary() const;

  // Keep the static part while other blocks run.
  void swap_out();
  void swap_in() const;

 private:
  std::span<std::byte> static_part_;
  std::vector<std::byte> swapped_out_;
  std::size_t dynamic_bytes_;
  std::vector<std::byte> dynamic_part_;  // Ends with the canary.
  Canary canary_;
};

}  // namespace onmt::emulator
