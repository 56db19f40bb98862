#include "tests/emulator/machine/poison.h"

#include <algorithm>
#include <cstdint>

#include "tests/emulator/machine/sanitizer.h"

namespace onmt::emulator {
namespace {

// 0x7F85 is NaN in both 16-bit types. Two of them make a signalling NaN, which even `+=` changes.
std::byte pattern(const std::byte& place) {
  return reinterpret_cast<std::uintptr_t>(&place) % 2 == 0 ? std::byte{0x85} : std::byte{0x7F};
}

}  // namespace

void fill_with_nan(std::span<std::byte> memory) {
  std::fill_n(reinterpret_cast<std::uint16_t*>(memory.data()), memory.size() / 2, 0x7FFF);
  if (memory.size() % 2 == 1) memory.back() = std::byte{0xFF};
}

Canary::Canary(std::span<std::byte> bytes) : bytes_(bytes) {
  for (std::byte& place : bytes) place = pattern(place);
  if (has_address_sanitizer()) __asan_poison_memory_region(bytes.data(), bytes.size());
}

Canary::~Canary() {
  if (has_address_sanitizer()) __asan_unpoison_memory_region(bytes_.data(), bytes_.size());
}

bool Canary::intact() const {
  std::byte difference{};
  for (const std::byte& place : bytes_) difference |= place ^ pattern(place);
  return difference == std::byte{};
}

}  // namespace onmt::emulator
