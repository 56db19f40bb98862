#pragma once

#include <string>
#include <vector>

#include <algorithm>
#include "onmt/base/thread_pool.h"
#include "onmt/cpu/instruction_set.h"
#include "onmt/cpu/kernel_table.h"
#include "onmt/tensor/buffer.h"

namespace onmt::cpu {

// No result depends on the number of threads: they split outputs, or a sum into fixed parts.
class CpuBackend : public Backend {
 public:
  explicit CpuBackend(Index threads, const std::string& instruction_set = default_instruction_set(),
                      Precision precision = Precision::fp32);

  std::string description() const override;

  Index free_bytes() const override;
  void* allocate(Index bytes) override;
  void release(void* memory, Index bytes) noexcept override;
  void clear(void* memory, Index bytes) override;
  void upload(void* memory, const void* host, Index bytes) override;
  void download(void* host, const void* memory, Index bytes) override;

  Index packed_bytes(const PackedWeight& weight) const override;
  Index scratch_bytes(const WeightGradient& args) const override;
  Index sampling_scratch_bytes(const SampledLoss& args) const override;

  ONMT_KERNELS(ONMT_OVERRIDE_KERNEL)
  bool rnn_sequence(const RnnSequence& args) override;
  bool rnn_sequence_backward(const RnnSequence& args) override;
  bool top_k_of_product(const Gemm& product, const TopK& args) override;

  // The number type in which a weight is multiplied, or its gradient is taken.
  const char* number_type(const PackedWeight& weight) const;

  Index threads() const { return pool_.size(); }

 private:
  void parallel(Index tasks, ThreadPool::Body body);
  // `cost` is roughly the floats that one row touches; cheap loops stay on this thread.
  void for_rows(Index rows, Index cost, ThreadPool::Body body);
  template <class Args>
  void for_rows(Index rows, Index cost, KernelTable::RowKernel<Args> kernel, const Args& args) {
    for_rows(rows, cost, [&](Index row) { kernel(args, row); });
  }
  // Splits the columns among the threads, for sums over rows.
  void for_strips(Floats shape, FunctionRef<void(Index first_col, Index count)> body);

  void for_heads(const MultiHeadAttention& args,
                 void (*kernel)(const MultiHeadAttention&, Index, Index));
  void for_cells(const RnnCell& args, void (*kernel)(const RnnCell&));
  bool for_slots(const RnnSequence& args, FunctionRef<void(Index first, Index end)> body);

  bool is_amx_bf16() const { return mode().precision == Precision::bf16 && kernels_.amx; }
  bool uses_amx(const PackedWeight& weight) const {
    return weight.is_int8 ? kernels_.amx.has_value() : is_amx_bf16();
  }
  const AmxKernels& amx() const { return *kernels_.amx; }
  static Bf16Weight bf16_weight(const PackedWeight& weight) {
    return {static_cast<float*>(weight.packed), padded_pairs(weight.depth())};
  }
  // A narrow weight has too little arithmetic to gain from int8.
  const ProductKernels& gradient_kernels(Floats weight) const {
    constexpr Index kMinSide = 64;
    return std::min(weight.rows, weight.cols) >= kMinSide ? gradient_kernels_ : gemm_kernels_;
  }
  const ProductKernels& kernels_of(const PackedWeight& weight) const {
    return weight.multiplies_gradients ? gradient_kernels(weight.source) : gemm_kernels_;
  }
  Index packed_depth(const PackedWeight& weight) const {
    if (is_amx_bf16()) return padded_pairs(weight.depth());
    return ceil_div(weight.depth(), kernels_of(weight).depth_per_lane);
  }
  Panels panels_of(const PackedWeight& weight) const {
    return {static_cast<float*>(weight.packed), packed_depth(weight), weight.width(),
            kernels_.panel_width};
  }
  void pack_for_backward(const PackedWeight& weight);
  void pack_columns(const ProductKernels& kernels, std::span<const float* const> rows, Panels to);
  void pack_bf16(const PackedWeight& weight);
  void pack_bf16_columns(std::span<const float* const> rows, Index cols, Bf16Weight to);

  // A product whose left operand is in the form that its weight takes.
  struct Product : Gemm {
    float* row_scales = nullptr;  // For int16 and the gradients' int8.
    ByteRows bytes{};             // For an int8 model.
    PrefetchRange prefetch{};     // If not empty, replaces the next panel as the prefetch.

    Product rows(Index first, Index count) const;
  };
  struct OperandMemory {
    std::vector<float> values;
    std::vector<ByteScale> byte_scales;
  };
  Product with_operand_buffers(const Gemm& args, OperandMemory& memory) const;
  void quantize(Floats from, const Product& to) const;
  Product prepared(const Gemm& args);
  // These three use only the calling thread. `out` holds the product's columns from `first_col` on,
  // which must be the start of a panel.
  void multiply_serially(const Gemm& args, PrefetchRange prefetch) const;
  void multiply_part(const Product& product, Index first_col, Floats out) const;
  void multiply_panels(const Product& args, Index first_col, Floats out) const;

  struct TokenBlock {
    std::vector<const float*> inputs;  // A row for each token.
    std::vector<const float*> grads;
  };
  bool add_small_gradient(const WeightGradient& args, Index tokens);
  void add_block_gradient(const TokenBlock& token_block, const WeightGradient& args);
  void add_bf16_gradient(const TokenBlock& token_block, const WeightGradient& args);
  Index bf16_scratch_bytes(const WeightGradient& args) const;

  const KernelTable& kernels_;
  const ProductKernels& gemm_kernels_;  // Those of kernels_ that multiply in this precision.
  const ProductKernels& gradient_kernels_;
  ThreadPool pool_;
  Buffer packed_inputs_;
  OperandMemory operand_memory_;
  std::vector<std::vector<SparseEntry>> sampled_;  // By token.
};

// A CpuBackend that times its kernels. Its destructor appends a tab-separated line per kernel to
// `path`: name, number type, calls, seconds times threads, operations and bytes.
std::unique_ptr<Backend> make_profiled_backend(const std::string& path, Index threads,
                                               Precision precision);

}  // namespace onmt::cpu
