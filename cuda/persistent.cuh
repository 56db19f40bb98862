// A whole recurrence in one launch. Each block owns a few hidden units and keeps their weights in
// shared memory; the blocks meet at a grid barrier after every step. It pays when a step is too
// small to fill the device: few sequences, many steps.
//
// A cell type provides, for rows that go step by step with `slots` to a step:
//
//   kGates                              rows of hidden_weight for each unit
//   hidden_weight                       [kGates * units, units]
//   slots, hidden, hidden_grad
//   step(row, slot, unit, recurrent)    finishes a unit of the step that starts at that row, given
//                                       its gates' hidden_weight * h
//   step_backward(row, slot, unit)      given hidden_grad, fills that unit's recurrent_gates()
//   recurrent_gates()                   [rows, kGates * units]
#pragma once

#include <cooperative_groups.h>

#include "cuda/reduce.cuh"
#include "onmt/tensor/tensor.h"

namespace onmt::cuda::persistent {

// With more sequences than this, cuBLAS's tiles do the products better than these dot products.
inline constexpr Index kMaxSlots = 32;

template <class Cell>
struct Job {
  Cell cell;
  int units_per_block;
};

// The units of this block.
struct UnitRange {
  int first;
  int count;

  template <class Cell>
  __device__ explicit UnitRange(const Job<Cell>& job)
      : first(int(blockIdx.x) * job.units_per_block) {
    const int left = int(job.cell.hidden.cols) - first;
    count = left < job.units_per_block ? left : job.units_per_block;
  }
};

__device__ inline void grid_barrier() {
  // Older devices have no cooperative launch, and never get here.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 600
  cooperative_groups::this_grid().sync();
#endif
}

// sums(slot, i) = inputs[slot] . weights[i], a warp for each. Ends with a block barrier.
__device__ inline void multiply(Floats inputs, Floats weights, Floats sums) {
  const int columns = int(weights.rows);
  for (int pair = warp(); pair < int(inputs.rows) * columns; pair += warp_count()) {
    const float sum =
        warp_dot(inputs.row(pair / columns), weights.row(pair % columns), weights.cols);
    if (lane() == 0) sums(pair / columns, pair % columns) = sum;
  }
  __syncthreads();
}

template <class Cell>
__global__ void __launch_bounds__(kMaxRowThreads, 1) forward_kernel(Job<Cell> job) {
  const Cell& cell = job.cell;
  const UnitRange own(job);
  const Index units = cell.hidden.cols;
  const Floats weights{dynamic_shared_floats(), Index{own.count} * Cell::kGates, units};
  const Floats sums{weights.data + weights.size(), cell.slots, weights.rows};

  for (Index i = warp(); i < weights.rows; i += warp_count())
    for (Index k = lane(); k < units; k += kWarp)
      weights(i, k) =
          cell.hidden_weight(i % Cell::kGates * units + own.first + i / Cell::kGates, k);
  for (Index i = threadIdx.x; i < sums.size(); i += blockDim.x) sums.data[i] = 0;
  __syncthreads();

  for (Index row = 0; row < cell.hidden.rows; row += cell.slots) {
    if (row > 0) {
      grid_barrier();
      multiply(cell.hidden.slice(row - cell.slots, cell.slots), weights, sums);
    }
    for (int i = int(threadIdx.x); i < int(cell.slots) * own.count; i += int(blockDim.x))
      cell.step(row, i / own.count, own.first + i % own.count, sums.data + i * Cell::kGates);
  }
}

template <class Cell>
__global__ void __launch_bounds__(kMaxRowThreads, 1) backward_kernel(Job<Cell> job) {
  const Cell& cell = job.cell;
  const UnitRange own(job);
  const Floats weights{dynamic_shared_floats(), own.count, cell.hidden_weight.rows};
  const Floats sums{weights.data + weights.size(), cell.slots, weights.rows};

  for (Index k = threadIdx.x; k < weights.cols; k += blockDim.x)
    for (Index i = 0; i < weights.rows; ++i) weights(i, k) = cell.hidden_weight(k, own.first + i);
  for (Index i = threadIdx.x; i < sums.size(); i += blockDim.x) sums.data[i] = 0;
  __syncthreads();

  for (Index row = cell.hidden.rows - cell.slots; row >= 0; row -= cell.slots) {
    if (row + cell.slots < cell.hidden.rows) {
      grid_barrier();
      multiply(cell.recurrent_gates().slice(row + cell.slots, cell.slots), weights, sums);
    }
    for (int i = int(threadIdx.x); i < int(cell.slots) * own.count; i += int(blockDim.x)) {
      const Index slot = i / own.count;
      const Index unit = own.first + i % own.count;
      cell.hidden_grad(row + slot, unit) += sums.data[i];
      cell.step_backward(row, slot, unit);
    }
  }
}

// Returns false, with nothing done, unless all blocks can be resident at once with their weights.
template <class Cell>
bool try_run(const Queue& queue, const char* doing, void (*kernel)(Job<Cell>), const Cell& cell) {
  const Queue::Limits& limits = queue.limits();
  const Index units = cell.hidden.cols;
  const Index per_block = ceil_div(units, limits.multiprocessors);
  const Index shared_bytes = per_block * Cell::kGates * (units + cell.slots) * Index(sizeof(float));
  if (!limits.has_cooperative_launch || cell.slots > kMaxSlots || cell.hidden.rows == 0 ||
      shared_bytes > limits.shared_bytes)
    return false;

  const auto threads =
      int(std::min<Index>(per_block * cell.slots * kWarp * Cell::kGates, kMaxRowThreads));
  const auto* function = reinterpret_cast<const void*>(kernel);
  int resident = 0;
  queue.select();
  // Always the device's maximum, so that a graph recorded with a larger size stays valid.
  check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             limits.shared_bytes),
        doing);
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, threads, shared_bytes),
        doing);
  const Index blocks = ceil_div(units, per_block);
  if (blocks > Index{resident} * limits.multiprocessors) return false;  // NOLINT(*-boolean-expr)

  launch(queue, doing, kernel,
         {{unsigned(blocks)}, {unsigned(threads)}, std::size_t(shared_bytes), true},
         {cell, int(per_block)});
  return true;
}

}  // namespace onmt::cuda::persistent
