#include "tests/emulator/machine/architecture.h"

#include <algorithm>
#include <array>

#include "tests/emulator/hooks.h"
#include "tests/emulator/machine/settings.h"

namespace onmt::emulator {
namespace {

constexpr std::array<Architecture, 10> kArchitectures{{
    {50, 2048, 32, 64, 48},
    {52, 2048, 32, 96, 48},
    {60, 2048, 32, 64, 48},
    {61, 2048, 32, 96, 48},
    {70, 2048, 32, 96, 96},
    {75, 1024, 16, 64, 64},
    {80, 2048, 32, 164, 163},
    {86, 1536, 16, 100, 99},
    {90, 2048, 32, 228, 227},
    {120, 1536, 24, 100, 99},
}};

const Architecture& nearest_older(int capability) {
  const Architecture* found = kArchitectures.data();
  for (const Architecture& candidate : kArchitectures)
    if (candidate.capability <= capability) found = &candidate;
  return *found;
}

}  // namespace

int Architecture::resident_blocks(int threads, std::size_t shared_bytes) const {
  const int warps = (threads + kWarpSize - 1) / kWarpSize;
  const int by_threads = threads_per_multiprocessor / kWarpSize / warps;
  const std::size_t reserved = capability >= 80 ? 1024 : 0;  // The driver's share of each block.
  const std::size_t available = std::size_t(shared_kib_per_multiprocessor) << 10;
  const auto by_memory = int(available / std::max<std::size_t>(shared_bytes + reserved, 1));
  return std::min({blocks_per_multiprocessor, by_threads, by_memory});
}

const Architecture& architecture() {
  static const Architecture& chosen = nearest_older(settings().capability);
  return chosen;
}

}  // namespace onmt::emulator
