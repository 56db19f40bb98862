// What a running kernel calls.
#include <thread>
#include "tests/emulator/hooks.h"
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"
#include "tests/emulator/threads/block.h"

namespace onmt::emulator {

Position position;

void wait_for_block(SourceLine barrier) { Block::running().wait(Block::Scope::block, barrier); }

void wait_for_grid(SourceLine barrier) {
  if (settings().fault != Fault::grid_sync) Block::running().wait(Block::Scope::grid, barrier);
}

std::uint64_t shuffle_xor(unsigned mask, std::uint64_t value, int lane_mask) {
  return Block::running().shuffle_xor(mask, value, lane_mask);
}

void mma_m16n8k16(float* sums, const std::uint32_t* a, const std::uint32_t* b) {
  if (!architecture().has_bf16_and_tf32()) defect("mma in bf16 needs sm_80");
  while (settings().fault == Fault::mma_hangs) std::this_thread::sleep_for(std::chrono::seconds(1));
  if (settings().fault == Fault::mma_illegal_address)
    machine().sticky_error = cudaErrorIllegalAddress;
  const bool is_wrong = settings().fault == Fault::mma_layout;
  const Warp::Sums found =
      Block::running().mma({{a[0], a[is_wrong ? 2 : 1], a[is_wrong ? 1 : 2], a[3]}, {b[0], b[1]}});
  for (std::size_t i = 0; i < found.size(); ++i) sums[i] += found[i];
}

void note_wide_access(const void* address, bool is_load) {
  if (reinterpret_cast<std::uintptr_t>(address) % 16 != 0)
    defect("a misaligned access of 16 bytes");
  if (is_load) statistics.wide_load_bytes += 16;
}

void* dynamic_shared_memory() { return Block::running().dynamic_shared(); }

}  // namespace onmt::emulator
