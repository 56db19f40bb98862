// Gets matrix products into the form in which cuBLAS runs them fastest.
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

// What cuBLASLt's epilogue does, as a kernel of its own.
template <class T>
struct PlainEpilogue {
  Matrix<T> out;
  const T* bias;
  bool applies_relu;

  explicit PlainEpilogue(const Multiplication& m)
      : out{static_cast<T*>(m.out.data), m.out.rows, m.out.cols, m.out.stride},
        bias(static_cast<const T*>(m.bias.data)),
        applies_relu(m.applies_relu) {}

  __device__ void operator()(Index row, Index col) const {
    const float sum = float(out(row, col)) + (bias != nullptr ? float(bias[col]) : 0.F);
    out(row, col) = T(applies_relu ? formulas::relu(sum) : sum);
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
void stack(const Queue& queue, std::span<const Floats> parts, const Operand& operand) {
  if (operand.type == CUDA_R_16F) return stack_as<__half>(queue, parts, operand);
  stack_as<float>(queue, parts, operand);
}

// The form of a copy of fp32 data. Its rows start at multiples of 16 bytes, which tensor cores need
// for their full speed.
Operand copy_at(void* memory, Precision precision, Index rows, Index cols) {
  const bool is_half = precision == Precision::fp16;
  return {memory, rows, cols, round_up(cols, is_half ? 8 : 4), is_half ? CUDA_R_16F : CUDA_R_32F};
}

Index copy_bytes(Precision precision, Index rows, Index cols) {
  const Operand copy = copy_at(nullptr, precision, rows, cols);
  return round_up(rows * copy.stride * copy.element_bytes(), Backend::kAlignment);
}

}  // namespace

// Tensor cores also want a row's length to be a multiple of 16 bytes. A vocabulary's size seldom
// is, so its last few words get a product of their own.
void CudaBackend::run_product(const Multiplication& m) {
  constexpr Index kMinSplitLength = 256;
  const auto odd_end = [&](const Operand& operand) {
    const Index per_line = 16 / m.a.element_bytes();
    const bool gains = mode().precision != Precision::fp32 && !is_fp16() &&
                       operand.cols > kMinSplitLength && operand.stride % per_line == 0;
    return gains ? operand.cols % per_line : 0;
  };
  if (m.out.rows == 0 || m.out.cols == 0) return;
  const Index out_end = odd_end(m.out), a_end = m.applies_relu ? 0 : odd_end(m.a);
  if (out_end > 0 || a_end > 0) {
    const Index length = out_end > 0 ? m.out.cols : m.a.cols,
                cut = length - (out_end > 0 ? out_end : a_end);
    for (const auto& [first, count] : {std::pair<Index, Index>{0, cut}, {cut, length - cut}})
      if (out_end > 0)
        run_product({m.a, m.b.columns(first, count), m.out.columns(first, count), m.accumulate,
                     m.bias.columns(first, count), m.applies_relu});
      else if (m.a.is_transposed)
        run_product(
            {m.a.slice(first, count), m.b, m.out.slice(first, count), m.accumulate, m.bias});
      else
        run_product({m.a.columns(first, count), m.b.slice(first, count), m.out,
                     m.accumulate || first > 0, first == 0 ? m.bias : Operand{}});
    return;
  }

  const bool has_epilogue = m.bias.data != nullptr || m.applies_relu;
  if (has_epilogue && mode().uses_epilogues && multiplier_.multiply_with_epilogue(m)) return;
  multiplier_.multiply(m);
  if (!has_epilogue) return;
  if (m.out.type == CUDA_R_32F)
    for_elements(queue_, "adding a bias", m.out.rows, m.out.cols, PlainEpilogue<float>(m));
  else
    for_elements(queue_, "adding a bias", m.out.rows, m.out.cols, PlainEpilogue<__nv_bfloat16>(m));
}

void CudaBackend::product(const Product& args) {
  run_product({Operand::of(args.a, args.transposes_a), Operand::of(args.b, args.transposes_b),
               Operand::of(args.out), args.accumulate, Operand::of(args.bias), args.applies_relu});
}

Index CudaBackend::packed_bytes(const PackedWeight& weight) const {
  return is_fp16() ? copy_bytes(mode().precision, weight.source.rows, weight.source.cols) : 0;
}

void CudaBackend::pack(const PackedWeight& weight) {
  if (is_fp16())
    stack(queue_, {&weight.source, 1},
          copy_at(weight.packed, mode().precision, weight.source.rows, weight.source.cols));
}

void CudaBackend::gemm(const Gemm& args) {
  if (args.out.size() == 0) return;
  Operand a = Operand::of(args.a);
  Operand weight = Operand::of(args.weight.source);
  if (is_fp16()) {
    a = copy_at(queue_.scratch(copy_bytes(mode().precision, a.rows, a.cols)), mode().precision,
                a.rows, a.cols);
    stack(queue_, {&args.a, 1}, a);
    weight = copy_at(args.weight.packed, mode().precision, weight.rows, weight.cols);
  }
  run_product({a, args.weight.is_backward ? weight : weight.transposed(), Operand::of(args.out),
               args.accumulate, Operand::of(args.bias), args.applies_relu});
}

Index CudaBackend::scratch_bytes(const WeightGradient& args) const {
  if (args.uses.size() == 1 && !is_fp16()) return 0;
  Index rows = 0;
  for (const WeightGradient::Use& use : args.uses) rows += use.input.rows;
  // Twice, since scratch memory that has been outgrown is kept.
  return 2 * (copy_bytes(mode().precision, rows, args.weight_grad.cols) +
              copy_bytes(mode().precision, rows, args.weight_grad.rows));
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

  Operand input = Operand::of(inputs[0]);
  Operand grad = Operand::of(grads[0]);
  if (inputs.size() > 1 || is_fp16()) {
    const Precision precision = mode().precision;
    const Index input_bytes = copy_bytes(precision, rows, input.cols);
    auto* memory =
        static_cast<char*>(queue_.scratch(input_bytes + copy_bytes(precision, rows, grad.cols)));
    input = copy_at(memory, precision, rows, input.cols);
    grad = copy_at(memory + input_bytes, precision, rows, grad.cols);
    stack(queue_, inputs, input);
    stack(queue_, grads, grad);
  }
  run_product({grad.transposed(), input, Operand::of(args.weight_grad), /*accumulate=*/true});

  if (!args.bias_grad) return;
  // A bias's gradient is a reduction, and so is taken from fp32 values.
  if (!is_fp16()) grads = {{static_cast<float*>(grad.data), rows, grad.cols, grad.stride}};
  for (const Floats& part : grads) sum_rows({part, args.bias_grad});
}

}  // namespace onmt::cuda
