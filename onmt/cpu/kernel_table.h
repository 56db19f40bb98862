// The CPU's kernels for one instruction set. Each does a piece of the work on the calling thread;
// CpuBackend distributes the pieces. In a product, the weight is packed into panels (strips of
// panel_width columns), and `depth` is the dimension that is summed over.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/cpu/amx.h"
#include "onmt/tensor/backend.h"
#include "onmt/tensor/int8.h"

namespace onmt::cpu {

// Rows of the left operand that one register tile multiplies.
inline constexpr Index kTileRows = 6;
// The rows of a weight's gradient that one task computes. Its left operand then stays in L2.
inline constexpr Index kMaxGradientBlockRows = 16 * kTileRows;

// Grows `memory` if need be, and returns that many floats of it, from the start of a cache line.
inline float* aligned_scratch(std::vector<float>& memory, Index floats) {
  if (std::ssize(memory) < floats + 16) memory.resize(floats + 16);
  return memory.data() + (-std::uintptr_t(memory.data()) % 64) / sizeof(float);
}

// An odd number of cache lines from row to row keeps the rows out of each other's cache sets.
inline Index padded_stride(Index floats) { return (ceil_div(floats, 16) | 1) * 16; }

// Memory that is needed soon. It may reach past an allocation, as it is only ever prefetched.
struct PrefetchRange {
  const float* data = nullptr;
  Index size = 0;

  static PrefetchRange rows_after(Floats rows) {
    return {rows.row(rows.rows), rows.rows * rows.stride};
  }

  PrefetchRange part(Index index, Index parts) const {
    const Index each = ceil_div(size, parts);
    return {data + index * each, each};
  }
};

// out (+)= a * panel + bias, for some rows, one panel's columns and a range of the depth.
struct PanelProduct {
  // Element (kTileRows * t + i, k) is at t * tile_step + i * row_step + k * k_step.
  const float* a;
  Index tile_step;
  Index row_step;
  Index k_step;
  const float* panel;  // [depth, panel_width]
  Index depth;
  PrefetchRange prefetch;  // Fetched into the cache meanwhile.
  const float* bias;
  Floats out;
  bool accumulate;
  bool applies_relu;
  // For integers: each 32 bits of a and of the panel are two or four of them, with these scales.
  const float* row_scales;
  const float* column_scales;
  const float* column_offsets;  // For int8, and optional: subtracted from the sums before scaling.
};

// A range of columns, in rows that are given by their addresses. ProductKernels take at most
// kMaxGradientBlockRows columns.
struct RowList {
  const float* const* starts;
  Index rows;
  Index first_col;
  Index cols;

  const float* row(Index r) const { return starts[r] + first_col; }
};

// A left operand that was transposed: [tiles, depth, kTileRows].
struct Tiles {
  float* data;
  Index step;  // From tile to tile. Two floats past each are overwritten.
  float* scales;
};

// Some columns of a right operand. Integers write whole vectors of scales, and int8 of offsets.
struct PanelColumns {
  float* data;
  float* scales;
  float* offsets;
};

// A whole right operand: panels of [depth, width], then each column's scale, then its offset.
struct Panels {
  float* data;
  Index depth;  // In lanes.
  Index cols;
  Index width;

  Index count() const { return ceil_div(cols, width); }
  Index floats() const { return count() * width * (depth + 2); }
  float* panel(Index p) const { return data + p * width * depth; }
  PanelColumns from_column(Index col) const {
    float* scales = panel(count()) + col;
    return {panel(col / width) + col % width, scales, scales + count() * width};
  }
};

// Dithered rounding keeps the mean of values far below one quantisation step, as gradients need.
enum class Rounding { nearest, dithered };

// The vector kernels of a product in one number type. A lane is 32 bits.
struct ProductKernels {
  Index depth_per_lane;
  void (*multiply)(const PanelProduct&);
  // Rounds each row into whole vectors of lanes, and writes its scale. Null for fp32.
  void (*quantize)(Floats from, Rounding, Floats lanes, float* scales);
  // These two take operands whose rows run along the depth. `column_sums` is optional, and
  // accumulates.
  void (*pack_columns)(RowList from, PanelColumns to);
  void (*pack_tiles)(RowList from, Tiles to, float* column_sums);
  // Measures peak speed: multiplies in registers `rounds` times, and returns the operation count.
  double (*peak_loop)(Index rounds);
};

// A row of unsigned bytes stands for scale * (byte - zero).
struct ByteScale {
  float scale;
  float zero;
};

// The left operand of a product with an Int8Weight.
struct ByteRows {
  Matrix<std::uint8_t> values;
  ByteScale* scales;

  ByteRows slice(Index first, Index count) const {
    return {values.slice(first, count), scales + first};
  }
};

struct Int8Product {
  ByteRows a;
  Int8Weight weight;
  const float* bias;
  Floats out;
  bool accumulate;
  bool applies_relu;
};

struct AmxKernels {
  void (*multiply_int8)(const Int8Product&);  // With the result of KernelTable::multiply_int8.
  void (*multiply_bf16)(const Bf16Product&);
  // A left operand, from rows or from columns. `column_sums` is optional, and accumulates.
  void (*round_rows)(Floats from, Floats pairs);
  void (*round_columns)(RowList from, Floats pairs, float* column_sums);
  // A right operand, from [width, depth] or from [depth, width].
  void (*pack_rows)(Floats from, Bf16Weight to);
  void (*pack_columns)(RowList from, Bf16Weight to);
  double (*peak_loop_int8)(Index rounds);
  double (*peak_loop_bf16)(Index rounds);
};

// Logits are scanned in chunks of this size, with or without the fused product, so that the
// softmax's sum is always taken in one order.
inline constexpr Index kLogitChunk = 512;

struct PartialSoftmax {
  float max;
  float sum;  // Of exp(logit - max).
};

// A row's best logits so far, in order. Of equal logits, the one offered first ranks higher.
struct TopKList {
  float* logits;
  std::int32_t* ids;
  Index size;
  Ids banned;

  float worst() const { return logits[size - 1]; }

  bool bans(std::int32_t id) const {
    for (Index i = 0; i < banned.rows; ++i)
      if (banned[i] == id) return true;
    return false;
  }

  void offer(float logit, std::int32_t id) const {
    if (!(logit > worst()) || bans(id)) return;
    Index rank = size - 1;
    for (; rank > 0 && logit > logits[rank - 1]; --rank) {
      logits[rank] = logits[rank - 1];
      ids[rank] = ids[rank - 1];
    }
    logits[rank] = logit;
    ids[rank] = id;
  }
};

struct SparseEntry {
  std::int32_t row;
  float weight;
};

struct KernelTable {
  template <class Args>
  using RowKernel = void (*)(const Args&, Index row);

  std::string_view name;
  Index panel_width;
  Index max_depth;  // Of one PanelProduct, so that its operands stay in the cache.

  ProductKernels fp32;
  // Each is absent if the CPU lacks its instructions. VNNI changes the speed, and no result.
  std::optional<ProductKernels> int16;
  std::optional<ProductKernels> int16_with_vnni;
  std::optional<ProductKernels> int8_gradients;
  std::optional<ProductKernels> int8_gradients_with_vnni;
  std::optional<ProductKernels> bf16;
  std::optional<AmxKernels> amx;

  // Both write [depth, panel_width], with zeros past the source's end.
  void (*pack_panel)(Floats source, float* panel);             // From [depth, width].
  void (*pack_panel_transposed)(Floats source, float* panel);  // From [width, depth].

  ByteScale (*quantize_to_bytes)(const float* row, Index count, std::uint8_t* bytes);
  // Both give the same result. The second is null if the CPU lacks VNNI, or Arm's dot products.
  void (*multiply_int8)(const Int8Product&);
  void (*multiply_int8_with_dot)(const Int8Product&);
  double (*peak_loop_int8)(Index rounds);

  void (*add)(const float* from, float* to, Index count);
  void (*add_scaled)(float factor, const float* from, float* to, Index count);
  void (*round_to_bf16)(const float* from, void* to, Index count);
  float (*sum_squares)(const float* from, Index count);

  void (*sample_gradient)(const SampledLoss&, Index row, std::vector<SparseEntry>& kept);
  void (*add_weighted_rows)(std::span<const SparseEntry>, Floats from, float* to);
  void (*rnn_cell)(const RnnCell&);
  void (*rnn_cell_backward)(const RnnCell&);
  RowKernel<LayerNorm> layer_norm_backward;
  void (*layer_norm_weights)(const LayerNorm&, Index first_col, Index count);
  void (*head_attention)(const MultiHeadAttention&, Index group, Index head);
  void (*head_attention_backward)(const MultiHeadAttention&, Index group, Index head);
  void (*query_attention)(const MultiHeadAttention&, Index group, Index query);
  RowKernel<CrfLoss> crf_sentence;
  RowKernel<CrfLoss> crf_transitions;
  PartialSoftmax (*scan_logits)(std::span<const float> logits, Index first_id, const TopKList&);

#define ONMT_ROW_KERNEL_FIELD(name, Args) RowKernel<Args> name;
  ONMT_ROW_KERNELS(ONMT_ROW_KERNEL_FIELD)
#undef ONMT_ROW_KERNEL_FIELD

  // The fastest panel kernels for that precision. Throws if the table lacks the precision.
  const ProductKernels& products(Precision precision) const;
  const ProductKernels& gradient_products(Precision precision) const;
};

// The tables that this CPU can run, best first.
const std::vector<KernelTable>& kernel_tables();
// The portable kernels with the instructions of AMX, or of AVX-512 bf16, in plain C++. They are
// slow, and only for tests.
const std::vector<KernelTable>& emulated_kernel_tables();
const KernelTable& kernels_for(std::string_view instruction_set);

}  // namespace onmt::cpu
