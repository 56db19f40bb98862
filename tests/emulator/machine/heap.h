// The live allocations of one device, or the host's pinned ones.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>

#include "tests/emulator/machine/allocation.h"

namespace onmt::emulator {

class Heap {
 public:
  const Allocation& allocate(std::size_t size);
  bool free(const void* start);  // False if no allocation starts there.

  std::size_t used_bytes() const { return used_bytes_; }
  const auto& allocations() const { return allocations_; }

  // Whether the whole range lies in one allocation.
  bool holds(const void* start, std::size_t size) const;

  // The allocation in whose pages or guards the address lies, or null.
  const Allocation* near(const void* address) const;

  bool freed_recently(const void* address) const;

 private:
  std::map<const void*, std::unique_ptr<Allocation>> allocations_;  // By their guard's start.
  std::deque<std::unique_ptr<Reservation>> quarantine_;
  std::size_t used_bytes_ = 0;
};

}  // namespace onmt::emulator
