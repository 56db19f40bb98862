#include "tests/emulator/threads/launch.h"

#include <deque>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/threads/block.h"
#include "tests/emulator/threads/order.h"
#include "tests/emulator/threads/shared_memory.h"

namespace onmt::emulator {
namespace {

// Blocks are kept from launch to launch, with their tables of threads.
Block& pooled_block(Index slot) {
  static auto& pool = *new std::deque<Block>;
  while (std::ssize(pool) <= slot) pool.emplace_back();
  return pool[slot];
}

void run_one_after_another(const Launch& launch, std::span<std::byte> static_shared) {
  std::vector<Index> turns(volume(launch.geometry.grid));
  draw_order<Index>(turns);
  Block& block = pooled_block(0);
  SharedMemory shared(static_shared, launch.geometry.shared_bytes);
  for (const Index index : turns) {
    shared.refill();
    block.start(launch, coordinates(index, launch.geometry.grid), shared.dynamic());
    block.run();
    shared.check_canary();
  }
}

// Each round takes every block to the next grid barrier.
void run_together(const Launch& launch, std::span<std::byte> static_shared) {
  const Index blocks = volume(launch.geometry.grid);
  std::deque<SharedMemory> shared;
  for (Index index = 0; index < blocks; ++index) {
    shared.emplace_back(static_shared, launch.geometry.shared_bytes).refill();
    shared.back().swap_out();
    pooled_block(index).start(launch, coordinates(index, launch.geometry.grid),
                              shared.back().dynamic());
  }
  std::vector<Index> turns(blocks);
  for (Index finished = 0; finished < blocks;) {
    draw_order<Index>(turns);
    for (const Index index : turns) {
      shared[index].swap_in();
      if (pooled_block(index).run() == Block::Stop::finished) ++finished;
      shared[index].swap_out();
      shared[index].check_canary();
    }
    if (finished != 0 && finished != blocks)
      defect("divergent barrier: ", finished, " of ", blocks, " blocks skipped a grid barrier");
  }
}

}  // namespace

void run(const Launch& launch) {
  if (settings().is_dry) return;
  position.grid_size = launch.geometry.grid;
  position.block_size = launch.geometry.block;
  const BorrowedThreadLocals thread_locals(launch.kernel);
  if (launch.geometry.cooperative) {
    run_together(launch, thread_locals.bytes());
  } else {
    run_one_after_another(launch, thread_locals.bytes());
  }
}

}  // namespace onmt::emulator
