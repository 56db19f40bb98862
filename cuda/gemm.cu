// Gets the operands of matrix products into the form that cuBLAS takes.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <vector>

#include "cuda/backend.h"
#include "cuda/launch.cuh"

namespace onmt::cuda {
namespace {

// Copies up to kParts matrices into one, converting them. The parts travel as kernel arguments,
// so that a graph can hold them.
template <class T>
struct Stack {
  static constexpr int kParts = 64;

  struct Part {
    const float* data;
    Index stride;
    Index first_row;
  };

  Part parts[kParts];
  Index count;
  Matrix<T> to;

  __device__ void operator()(Index row, Index col) const {
    int p = 0;
    for (int step = kParts / 2; step > 0; step /= 2)
      if (p + step < count && parts[p + step].first_row <= row) p += step;
    to(row, col) = T(parts[p].data[(row - parts[p].first_row) * parts[p].stride + col]);
  }
};

template <class T>
struct Convert {
  Floats from;
  Matrix<T> to;

  __device__ void operator()(Index row, Index col) const { to(row, col) = T(from(row, col)); }
};

struct AddBias {
  Floats bias;
  Floats out;
  bool accumulate;

  __device__ void operator()(Index row, Index col) const {
    out(row, col) = bias(0, col) + (accumulate ? out(row, col) : 0.F);
  }
};

template <class T>
void stack_as(const Queue& queue, std::span<const Floats> parts, const Operand& operand) {
  constexpr const char* kDoing = "preparing a matrix product";
  Matrix<T> to{static_cast<T*>(operand.data), operand.rows, operand.cols, operand.stride};
  if (parts.size() == 1)
    return for_elements(queue, kDoing, to.rows, to.cols, Convert<T>{parts[0], to});

  while (!parts.empty()) {
    Stack<T> stack{.to = to};
    Index rows = 0;
    for (; stack.count < stack.kParts && !parts.empty(); parts = parts.subspan(1)) {
      stack.parts[stack.count++] = {parts[0].data, parts[0].stride, rows};
      rows += parts[0].rows;
    }
    for_elements(queue, kDoing, rows, to.cols, stack);
    to.data = to.row(rows);
  }
}

// Writes the parts, one below the other, to `operand`.
void stack(const Queue& queue, Precision precision, std::span<const Floats> parts,
           const Operand& operand) {
  if (precision == Precision::bf16) return stack_as<__nv_bfloat16>(queue, parts, operand);
  if (precision == Precision::fp16) return stack_as<__half>(queue, parts, operand);
  stack_as<float>(queue, parts, operand);
}

Operand in_place(Floats tensor) { return {tensor.data, tensor.rows, tensor.cols, tensor.stride}; }

}  // namespace

Index CudaBackend::packed_bytes(const PackedWeight& weight) const {
  const Floats source = weight.source;
  return multiplier_.is_narrow() ? multiplier_.operand_bytes(source.rows, source.cols) : 0;
}

void CudaBackend::pack(const PackedWeight& weight) {
  if (!multiplier_.is_narrow()) return;
  stack(queue_, mode().precision, {&weight.source, 1},
        multiplier_.operand_at(weight.packed, weight.source.rows, weight.source.cols));
}

void CudaBackend::gemm(const Gemm& args) {
  if (args.out.size() == 0) return;
  Operand a = in_place(args.a);
  Operand weight = in_place(args.weight.source);
  if (multiplier_.is_narrow()) {
    a = multiplier_.operand_at(queue_.scratch(multiplier_.operand_bytes(a.rows, a.cols)), a.rows,
                               a.cols);
    stack(queue_, mode().precision, {&args.a, 1}, a);
    weight = multiplier_.operand_at(args.weight.packed, weight.rows, weight.cols);
  }
  if (args.bias)
    for_elements(queue_, "adding a bias", args.out.rows, args.out.cols,
                 AddBias{args.bias, args.out, args.accumulate});
  multiplier_.multiply(a, args.weight.is_backward ? weight : weight.transposed(), args.out,
                       args.accumulate || bool(args.bias));
  if (args.applies_relu) activate({Activation::Function::relu, args.out, args.out});
}

Index CudaBackend::scratch_bytes(const WeightGradient& args) const {
  if (args.uses.size() == 1 && !multiplier_.is_narrow()) return 0;
  Index rows = 0;
  for (const WeightGradient::Use& use : args.uses) rows += use.input.rows;
  // Twice, since scratch memory that has been outgrown is kept.
  return 2 * (multiplier_.operand_bytes(rows, args.weight_grad.cols) +
              multiplier_.operand_bytes(rows, args.weight_grad.rows));
}

void CudaBackend::weight_gradient(const WeightGradient& args) {
  std::vector<Floats> inputs;
  std::vector<Floats> grads;
  Index rows = 0;
  for (const WeightGradient::Use& use : args.uses) {
    if (use.input.rows == 0) continue;
    inputs.push_back(use.input);
    grads.push_back(use.output_grad);
    rows += use.input.rows;
  }
  if (rows == 0) return;

  Operand input = in_place(inputs[0]);
  Operand grad = in_place(grads[0]);
  if (inputs.size() > 1 || multiplier_.is_narrow()) {
    const Index input_bytes = multiplier_.operand_bytes(rows, input.cols);
    auto* memory = static_cast<char*>(
        queue_.scratch(input_bytes + multiplier_.operand_bytes(rows, grad.cols)));
    input = multiplier_.operand_at(memory, rows, input.cols);
    grad = multiplier_.operand_at(memory + input_bytes, rows, grad.cols);
    stack(queue_, mode().precision, inputs, input);
    stack(queue_, mode().precision, grads, grad);
  }
  multiplier_.multiply(grad.transposed(), input, args.weight_grad, /*accumulate=*/true);

  if (!args.bias_grad) return;
  // A bias's gradient is a reduction, and so is taken from fp32 values.
  if (!multiplier_.is_narrow())
    grads = {{static_cast<float*>(grad.data), rows, grad.cols, grad.stride}};
  for (const Floats& part : grads) sum_rows({part, args.bias_grad});
}

}  // namespace onmt::cuda
