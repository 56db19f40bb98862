// The CPU's kernels for one instruction set. Each does a piece of the work on the calling thread;
// CpuBackend shares the pieces out.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/tensor/backend.h"
#include "onmt/tensor/int8.h"

namespace onmt::cpu {

// Rows of the left operand that one register tile multiplies.
inline constexpr Index kTileRows = 6;
// Of a weight's gradient, for one task. Their left operand stays in the second-level cache.
inline constexpr Index kMaxGradientBlockRows = 16 * kTileRows;

// Grows `memory` if need be, and returns that many floats of it, from the start of a cache line.
inline float* room_in(std::vector<float>& memory, Index floats) {
  if (std::ssize(memory) < floats + 16) memory.resize(floats + 16);
  return memory.data() + (-std::uintptr_t(memory.data()) % 64) / sizeof(float);
}

// Memory that is needed soon. It may reach past an allocation, as it is only ever prefetched.
struct Upcoming {
  const float* data = nullptr;
  Index size = 0;

  static Upcoming rows_after(Floats rows) { return {rows.row(rows.rows), rows.rows * rows.stride}; }

  Upcoming share(Index part, Index parts) const {
    const Index each = ceil_div(size, parts);
    return {data + part * each, each};
  }
};

// out (+)= a * panel + bias, for some rows, one panel's columns and a stretch of the depth.
struct PanelProduct {
  // Element (kTileRows * t + i, k) is at t * tile_step + i * row_step + k * k_step.
  const float* a;
  Index tile_step;
  Index row_step;
  Index k_step;
  const float* panel;  // [depth, panel_width]
  Index depth;
  Upcoming upcoming;  // Fetched into the cache meanwhile.
  const float* bias;
  Floats out;
  bool accumulate;
  bool is_rectified;
  // For int16: each 32 bits of a and of the panel are two integers, in these units.
  const float* row_units;
  const float* column_units;
};

// Some columns, at most kMaxGradientBlockRows, of rows that may lie anywhere.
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
  float* units;
};

// What differs between products of floats and of 16-bit integers.
struct ProductKernels {
  Index depth_per_lane;
  void (*multiply)(const PanelProduct&);
  // These two take operands whose rows run along the depth. Only int16 writes units, a whole vector
  // of them at a time. `column_sums` is optional, and accumulates.
  void (*pack_columns)(RowList from, float* panel, float* units);
  void (*pack_tiles)(RowList from, Tiles to, float* column_sums);
  // Multiplies in registers for so many rounds, and returns the operations done.
  double (*spin)(Index rounds);
};

// A dithered rounding keeps the mean of values that are far below the unit, as gradients need.
enum class Rounding { nearest, dithered };

// A row of unsigned bytes stands for scale * (byte - zero).
struct ByteUnits {
  float scale;
  float zero;
};

// The left operand of a product with an Int8Weight.
struct ByteRows {
  Matrix<std::uint8_t> values;
  ByteUnits* units;

  ByteRows slice(Index first, Index count) const {
    return {values.slice(first, count), units + first};
  }
};

struct Int8Product {
  ByteRows a;
  Int8Weight weight;
  const float* bias;
  Floats out;
  bool accumulate;
  bool is_rectified;
};

// Logits are scanned in stretches of this many, wherever they come from, so that the softmax's sum
// is always taken in one order.
inline constexpr Index kLogitStretch = 512;

struct SoftmaxPart {
  float largest;
  float total;  // Of exp(logit - largest).
};

// A row's best logits so far, in order. Of equal ones, the first to come stays ahead.
struct Ranking {
  float* logits;
  std::int32_t* ids;
  Index size;
  Ids banned;

  float worst() const { return logits[size - 1]; }

  void offer(float logit, std::int32_t id) const {
    if (!(logit > worst())) return;
    for (Index i = 0; i < banned.rows; ++i)
      if (banned[i] == id) return;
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
  // Both give the same result. Each is absent if the CPU lacks its instructions.
  std::optional<ProductKernels> int16;
  std::optional<ProductKernels> int16_with_vnni;

  // Both write [depth, panel_width], with zeros past the source's end.
  void (*pack_panel)(Floats source, float* panel);             // From [depth, width].
  void (*pack_panel_transposed)(Floats source, float* panel);  // From [width, depth].
  // Writes each row as pairs of 16-bit integers, and its unit.
  void (*quantize)(Floats from, Rounding, Floats pairs, float* units);

  ByteUnits (*quantize_to_bytes)(const float* row, Index count, std::uint8_t* bytes);
  // Both give the same result. The second is null if the CPU lacks VNNI.
  void (*multiply_int8)(const Int8Product&);
  void (*multiply_int8_with_vnni)(const Int8Product&);
  double (*spin_int8)(Index rounds);

  void (*add)(const float* from, float* to, Index count);
  void (*add_scaled)(float factor, const float* from, float* to, Index count);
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
  SoftmaxPart (*scan_logits)(std::span<const float> logits, Index first_id, const Ranking&);

#define ONMT_ROW_KERNEL_FIELD(name, Args) RowKernel<Args> name;
  ONMT_ROW_KERNELS(ONMT_ROW_KERNEL_FIELD)
#undef ONMT_ROW_KERNEL_FIELD

  // The fastest for that precision.
  const ProductKernels& products(Precision precision) const;
};

// Those that this CPU runs, best first.
const std::vector<KernelTable>& kernel_tables();
const KernelTable& kernels_for(std::string_view instruction_set);

}  // namespace onmt::cpu
