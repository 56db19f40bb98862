#include "onmt/tensor/arena.h"

#include <algorithm>
#include <bit>

namespace onmt {

void* Arena::take(Index bytes) {
  constexpr Index kFirstBlock = 1 << 20;
  bytes = round_up(std::max<Index>(bytes, 1), Backend::kAlignment);

  auto block = std::ranges::find_if(
      blocks_, [&](const Block& b) { return b.used + bytes <= b.memory.bytes(); });
  if (block == blocks_.end()) {
    // Growing by half keeps the blocks few, but a reserve is nearly enough, and memory may be
    // tight. Rounding lets a slightly larger tensor fit next time.
    Index held = 0;
    for (const Block& b : blocks_) held += b.memory.bytes();
    const Index rounded = round_up(bytes, Index(std::bit_floor(std::uint64_t(bytes))) / 2);
    block = blocks_.insert(
        block,
        {Buffer(backend_, std::max({rounded, held / (has_reserve_ ? 32 : 2), kFirstBlock}))});
  }
  return block->memory.data() + std::exchange(block->used, block->used + bytes);
}

void Arena::reserve(Index bytes) {
  has_reserve_ = true;
  blocks_.clear();
  blocks_.push_back({Buffer(backend_, bytes)});
}

Index Arena::used() const {
  Index bytes = 0;
  for (const Block& block : blocks_) bytes += block.used;
  return bytes;
}

void Arena::clear() {
  for (const Block& block : blocks_) backend_.clear(block.memory.data(), block.used);
}

void Arena::reset() {
  for (Block& block : blocks_) block.used = 0;
}

}  // namespace onmt
