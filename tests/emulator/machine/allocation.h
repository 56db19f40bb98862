// One cudaMalloc or cudaHostAlloc, in pages of its own:
//   guard pages | canary | data, full of NaN | canary up to the alignment | guard pages
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "tests/emulator/machine/poison.h"

namespace onmt::emulator {

constexpr std::size_t kAllocationAlignment = 256;

// Address space that faults when touched.
class Reservation {
 public:
  explicit Reservation(std::size_t size);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  std::span<std::byte> bytes() const { return bytes_; }

  // Gives back whatever memory was put here, and keeps the addresses.
  void clear();

 private:
  std::span<std::byte> bytes_;
};

class Allocation {
 public:
  explicit Allocation(std::size_t size);

  std::span<std::byte> data() const { return data_; }
  std::span<std::byte> pages() const { return pages_; }
  std::span<std::byte> with_guards() const { return reservation_->bytes(); }

  void check_canaries() const;

  // Ends the allocation's use. Its addresses fault for as long as the result is kept.
  std::unique_ptr<Reservation> retire();

 private:
  std::unique_ptr<Reservation> reservation_;
  std::span<std::byte> pages_;
  std::span<std::byte> data_;
  Canary before_;
  Canary after_;
};

bool contains(std::span<const std::byte> range, const void* start, std::size_t size);

}  // namespace onmt::emulator
