// Elementwise kernels: no thread depends on another.
#include "cuda/activations.cuh"
#include "cuda/backend.h"
#include "cuda/launch.cuh"
#include "onmt/tensor/formulas.h"

namespace onmt::cuda {
namespace {

struct MoveElement : MoveRows {
  __device__ void operator()(Index r, Index col) const {
    const Index source = from_rows ? from_rows[r] : r;
    const Index target = to_rows ? to_rows[r] : r;
    if (target == kNoRow) return;
    const float value = source == kNoRow ? 0.F : scale * from(source, col);
    to(target, col) = accumulate ? to(target, col) + value : value;
  }
};

struct SumGroup : SumGroups {
  __device__ void operator()(Index group, Index col) const {
    if (to_rows[group] == kNoRow) return;
    float sum = to(to_rows[group], col);
    for (Index i = starts[group]; i < starts[group + 1]; ++i) sum += from(order[i], col);
    to(to_rows[group], col) = sum;
  }
};

struct BlendElement : Blend {
  __device__ void operator()(Index row, Index col) const {
    to(row, col) = share * from(row, col) + (1 - share) * to(row, col);
  }
};

struct MultiplyElement : Multiply {
  __device__ void operator()(Index row, Index col) const {
    to(row, col) = a(row, col) * b(row, col) + (accumulate ? to(row, col) : 0.F);
  }
};

struct DropElement : Dropout {
  __device__ void operator()(Index row, Index col) const {
    const float kept =
        formulas::dropout_keeps(*this, row, col) ? from(row, col) * (1 / (1 - rate)) : 0.F;
    to(row, col) = accumulate ? to(row, col) + kept : kept;
  }
};

struct ActivateElement : Activation {
  __device__ void operator()(Index row, Index col) const {
    output(row, col) = activated(function, input(row, col));
  }
};

struct ActivateBackwardElement : Activation {
  __device__ void operator()(Index row, Index col) const {
    grads(row, col) *= derivative(function, input(row, col), output(row, col));
  }
};

struct RotatePair : Rotation {
  __device__ void operator()(Index row, Index pair) const {
    rotate(&values(row, 2 * pair), &sin_cos(steps[row], 2 * pair % sin_cos.cols), direction());
  }
};

__global__ void probe_kernel(int /*unused*/) {}

}  // namespace

void CudaBackend::move_rows(const MoveRows& args) {
  for_elements(queue_, "moving rows", args.count(), args.to.cols, MoveElement{args});
}

void CudaBackend::sum_groups(const SumGroups& args) {
  for_elements(queue_, "summing embedding gradients", args.to_rows.rows, args.to.cols,
               SumGroup{args});
}

void CudaBackend::blend(const Blend& args) {
  for_elements(queue_, "averaging weights", args.to.rows, args.to.cols, BlendElement{args});
}

void CudaBackend::multiply(const Multiply& args) {
  for_elements(queue_, "applying a gate", args.to.rows, args.to.cols, MultiplyElement{args});
}

void CudaBackend::dropout(const Dropout& args) {
  for_elements(queue_, "applying dropout", args.to.rows, args.to.cols, DropElement{args});
}

void CudaBackend::activate(const Activation& args) {
  for_elements(queue_, "computing an activation", args.input.rows, args.input.cols,
               ActivateElement{args});
}

void CudaBackend::activate_backward(const Activation& args) {
  for_elements(queue_, "computing an activation's gradient", args.grads.rows, args.grads.cols,
               ActivateBackwardElement{args});
}

void CudaBackend::rotate(const Rotation& args) {
  for_elements(queue_, "applying rotary positions", args.values.rows, args.values.cols / 2,
               RotatePair{args});
}

cudaError_t launch_probe(const Queue& queue) {
  const cudaError_t status = try_launch(queue, probe_kernel, {{1}, {1}}, 0);
  return status != cudaSuccess ? status : cudaStreamSynchronize(queue.stream());
}

}  // namespace onmt::cuda
