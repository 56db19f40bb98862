// What a running kernel calls.
#include "tests/emulator/hooks.h"
#include "tests/emulator/machine/settings.h"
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

void* dynamic_shared_memory() { return Block::running().dynamic_shared(); }

}  // namespace onmt::emulator
