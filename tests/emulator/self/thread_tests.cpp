// Threads, barriers, shuffles and shared memory.
#include <cooperative_groups.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <algorithm>
#include <bit>

#include "tests/emulator/self/support.h"

namespace onmt::emulator {
namespace {

float* dynamic_floats() { return static_cast<float*>(dynamic_shared_memory()); }

Floats counting(int count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.F);
  return values;
}

__global__ void number_threads(float* out) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const unsigned index = y * gridDim.x * blockDim.x + x;
  out[index] += float(index);
}

TEST(EmulatedThreads, EachRunsOnceInTwoDimensions) {
  Gpu gpu;
  constexpr int kCount = 3 * 2 * 7 * 5;
  float* out = gpu.copy_of(Floats(kCount));
  gpu.run(number_threads, {3, 2}, {7, 5}, out);
  EXPECT_EQ(gpu.read(out, kCount), counting(kCount));
}

// out[0] counts the threads that have run, and the rest lists them.
__global__ void sign_in(float* out) {
  out[int(++out[0])] = float(blockIdx.x * blockDim.x + threadIdx.x);
}

Floats running_order() {
  Gpu gpu;
  float* out = gpu.copy_of(Floats(1 + 256));
  gpu.run(sign_in, 4, 64, out);
  return gpu.read(out + 1, 256);
}

TEST(EmulatedThreads, RunInTheOrderAskedFor) {
  EXPECT_WITH_SETTING("ORDER", "forward", [] { EXPECT_EQ(running_order(), counting(256)); });
  EXPECT_WITH_SETTING("ORDER", "reverse",
                      [] { EXPECT_TRUE(std::ranges::is_sorted(running_order(), std::greater())); });
  EXPECT_WITH_SETTING("ORDER", "5", [] {
    const Floats order = running_order();
    EXPECT_TRUE(std::ranges::is_permutation(order, counting(256)));
    EXPECT_NE(order, running_order());
  });
}

template <bool HasBarrier>
__global__ void sum_block(float* data) {
  __shared__ float of_warp[4];
  float sum = data[blockIdx.x * blockDim.x + threadIdx.x];
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0U, sum, distance);
  if (threadIdx.x % warpSize == 0) of_warp[threadIdx.x / warpSize] = sum;
  if (HasBarrier) __syncthreads();
  data[blockIdx.x * blockDim.x + threadIdx.x] = of_warp[0] + of_warp[1] + of_warp[2] + of_warp[3];
}

TEST(EmulatedThreads, ReduceThroughShufflesAndSharedMemory) {
  Gpu gpu;
  float* data = gpu.copy_of(counting(256));
  gpu.run(sum_block<true>, 2, 128, data);
  EXPECT_EQ(gpu.read(data, 128), Floats(128, 8128));
  EXPECT_EQ(gpu.read(data + 128, 128), Floats(128, 24512));
}

TEST(EmulatedThreads, MissingBarrierGivesNanInEveryBlock) {
  Gpu gpu;
  float* data = gpu.copy_of(counting(256));
  gpu.run(sum_block<false>, 2, 128, data);
  const auto is_nan = [](float value) { return std::isnan(value); };
  EXPECT_TRUE(std::ranges::any_of(gpu.read(data, 128), is_nan));
  EXPECT_TRUE(std::ranges::any_of(gpu.read(data + 128, 128), is_nan));
}

__global__ void swap_pairs_of_first_four(float* out) {
  if (threadIdx.x < 4) out[threadIdx.x] = float(__shfl_xor_sync(0xFU, int(threadIdx.x), 1));
}

TEST(EmulatedThreads, ShuffleWithinPartOfAWarp) {
  Gpu gpu;
  float* out = gpu.allocate(4);
  gpu.run(swap_pairs_of_first_four, 1, 7, out);
  EXPECT_EQ(gpu.read(out, 4), (Floats{1, 0, 3, 2}));
}

__global__ void leave_before_barrier(int /*unused*/) {
  if (threadIdx.x != 40) __syncthreads();
}

__global__ void wait_at_two_barriers(int /*unused*/) {
  if (threadIdx.x < 32) __syncthreads();
  if (threadIdx.x >= 32) __syncthreads();
}

TEST(EmulatedThreads, DivergentBarrierIsCaught) {
  EXPECT_DEATH(Gpu().run(leave_before_barrier, 1, 64, 0), "thread_tests.cpp.*left the kernel");
  EXPECT_DEATH(Gpu().run(wait_at_two_barriers, 1, 64, 0), "divergent barrier.*other threads wait");
}

__global__ void shuffle_across_halves(int /*unused*/) { __shfl_xor_sync(~0U, 1.F, 16); }

__global__ void shuffle_in_one_lane(int /*unused*/) {
  if (threadIdx.x == 0) __shfl_xor_sync(~0U, 1.F, 1);
  __syncthreads();
}

TEST(EmulatedThreads, ShuffleWithAnAbsentLaneIsCaught) {
  EXPECT_DEATH(Gpu().run(shuffle_across_halves, 1, 20, 0), "takes no part");
  EXPECT_DEATH(Gpu().run(shuffle_in_one_lane, 1, 32, 0), "never arrives");
}

__global__ void read_dynamic_shared(float* out) {
  out[blockIdx.x] = dynamic_floats()[0];
  dynamic_floats()[0] = 1;
}

TEST(EmulatedThreads, DynamicSharedMemoryStartsAsNanInEveryBlock) {
  Gpu gpu;
  float* out = gpu.copy_of(Floats(3));
  gpu.run(read_dynamic_shared, 3, 1, out, sizeof(float));
  for (const float value : gpu.read(out, 3)) EXPECT_TRUE(std::isnan(value));
}

__global__ void write_dynamic_shared(int index) { dynamic_floats()[index] = 1; }

TEST(EmulatedThreads, OverrunOfDynamicSharedMemoryIsCaught) {
  EXPECT_DEATH(Gpu().run(write_dynamic_shared, 1, 1, 8, 8 * sizeof(float)), kOverrun);
}

thread_local int host_variable = 7;

TEST(EmulatedThreads, LeaveTheHostsThreadLocalsAlone) {
  host_variable = 8;
  Gpu().run(write_dynamic_shared, 1, 1, 0, sizeof(float));
  EXPECT_EQ(host_variable, 8);
}

// Each block keeps its number in both kinds of shared memory, and adds its neighbour's.
__global__ void greet_neighbour(float* data) {
  __shared__ float own;
  if (threadIdx.x == 0) own = dynamic_floats()[0] = data[blockIdx.x] = float(blockIdx.x);
  cooperative_groups::this_grid().sync();
  const float neighbour = data[(blockIdx.x + 1) % gridDim.x];
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) data[blockIdx.x] = 100 * own + 10 * dynamic_floats()[0] + neighbour;
}

bool blocks_exchange_values() {
  Gpu gpu;
  float* data = gpu.allocate(3);
  EXPECT_OK(gpu.launch_together(greet_neighbour, 3, 40, data, sizeof(float)));
  return gpu.read(data, 3) == Floats{1, 112, 220};
}

TEST(EmulatedThreads, BlocksKeepTheirSharedMemoryAcrossGridBarriers) {
  EXPECT_TRUE(blocks_exchange_values());
}

TEST(EmulatedThreads, MissingGridBarrierGivesWrongNumbers) {
  EXPECT_WITH_SETTING("FAULT", "grid_sync", [] { EXPECT_FALSE(blocks_exchange_values()); });
}

__global__ void sync_grid_from_block(unsigned first) {
  if (blockIdx.x >= first) cooperative_groups::this_grid().sync();
}

TEST(EmulatedThreads, MisusedGridBarrierIsCaught) {
  EXPECT_DEATH(Gpu().run(sync_grid_from_block, 2, 32, 0U), "needs a cooperative launch");
  EXPECT_DEATH(Gpu().launch_together(sync_grid_from_block, 2, 32, 1U), "1 of 2 blocks skipped");
}

// A is the identity, and column n of B holds n + 1 in its first row and zeros below.
__global__ void multiply_identity(float* out) {
  constexpr std::uint32_t kOne = 0x3F80;
  const unsigned group = threadIdx.x / 4, first = threadIdx.x % 4 * 2;
  const std::uint32_t diagonal = group == first ? kOne : group == first + 1 ? kOne << 16 : 0;
  const std::uint32_t a[] = {diagonal, 0, 0, diagonal};
  const std::uint32_t b[] = {first == 0 ? std::bit_cast<std::uint32_t>(float(group + 1)) >> 16 : 0,
                             0};
  float sums[4] = {};
  if (threadIdx.x < 32) mma_m16n8k16(sums, a, b);
  if (group == 0) std::copy_n(sums, 2, out + first);
}

TEST(EmulatedMma, FollowsTheLayoutAndNeedsAWholeWarp) {
  Gpu gpu;
  float* out = gpu.allocate(8);
  gpu.run(multiply_identity, 1, 32, out);
  EXPECT_EQ(gpu.read(out, 8), (Floats{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_DEATH(gpu.run(multiply_identity, 1, 31, out), "never arrives");
  EXPECT_DEATH(note_wide_access(out + 1, true), "misaligned");
}

}  // namespace
}  // namespace onmt::emulator
