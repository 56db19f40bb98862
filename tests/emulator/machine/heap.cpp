#include "tests/emulator/machine/heap.h"

#include <algorithm>

namespace onmt::emulator {
namespace {

// Addresses are reused only after this many further frees, so that stale pointers fault.
constexpr std::size_t kQuarantineLength = 64;

}  // namespace

const Allocation& Heap::allocate(std::size_t size) {
  auto allocation = std::make_unique<Allocation>(size);
  const void* key = allocation->with_guards().data();
  used_bytes_ += size;
  return *allocations_.emplace(key, std::move(allocation)).first->second;
}

bool Heap::free(const void* start) {
  const Allocation* allocation = near(start);
  if (allocation == nullptr || allocation->data().data() != start) return false;
  used_bytes_ -= allocation->data().size();
  quarantine_.push_back(allocations_.extract(allocation->with_guards().data()).mapped()->retire());
  if (quarantine_.size() > kQuarantineLength) quarantine_.pop_front();
  return true;
}

bool Heap::holds(const void* start, std::size_t size) const {
  const Allocation* allocation = near(start);
  return allocation != nullptr && contains(allocation->data(), start, size);
}

const Allocation* Heap::near(const void* address) const {
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return nullptr;
  const Allocation& allocation = *std::prev(next)->second;
  return contains(allocation.with_guards(), address, 1) ? &allocation : nullptr;
}

bool Heap::freed_recently(const void* address) const {
  return std::ranges::any_of(
      quarantine_, [&](const auto& freed) { return contains(freed->bytes(), address, 1); });
}

}  // namespace onmt::emulator
