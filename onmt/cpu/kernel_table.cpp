// Highway includes this file once per instruction set, so the headers in simd/ have no guards.
#include "onmt/cpu/kernel_table.h"

#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "onmt/cpu/partition.h"
#include "onmt/tensor/formulas.h"
#include "onmt/tensor/update_rules.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onmt/cpu/kernel_table.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace onmt::cpu::HWY_NAMESPACE {
namespace {

#include "onmt/cpu/simd/vector.h"

#include "onmt/cpu/simd/multiply.h"
#include "onmt/cpu/simd/pack.h"

#include "onmt/cpu/simd/amx_instructions.h"
#include "onmt/cpu/simd/attention.h"
#include "onmt/cpu/simd/crf.h"
#include "onmt/cpu/simd/elementwise.h"
#include "onmt/cpu/simd/heads.h"
#include "onmt/cpu/simd/heads_inference.h"
#include "onmt/cpu/simd/layer_norm.h"
#include "onmt/cpu/simd/multiply_amx.h"
#include "onmt/cpu/simd/multiply_int16.h"
#include "onmt/cpu/simd/pack_bf16.h"
#include "onmt/cpu/simd/quad_products.h"
#include "onmt/cpu/simd/recurrent.h"
#include "onmt/cpu/simd/softmax.h"
#include "onmt/cpu/simd/sparse.h"
#include "onmt/cpu/simd/update.h"

#include "onmt/cpu/simd/multiply_bf16.h"
#include "onmt/cpu/simd/multiply_int8.h"
#include "onmt/cpu/simd/multiply_int8_gradients.h"

}  // namespace

KernelTable table(std::string_view name) {
  KernelTable kernels{
      .name = name,
      .panel_width = kPanelWidth,
      .max_depth = kMaxDepth,
      .fp32 = {1, multiply_panel<FloatLanes>, nullptr, pack_columns, pack_tiles,
               peak_loop<FloatLanes>},
      .int16 = int16_kernels<false>(),
      .int16_with_vnni = has_vnni() ? int16_kernels<kMayHaveVnni>() : std::nullopt,
      .int8_gradients = int8_gradient_kernels<false>(),
      .int8_gradients_with_vnni = has_vnni() ? int8_gradient_kernels<kMayHaveVnni>() : std::nullopt,
      .bf16 = native_bf16_kernels(),
      .pack_panel = pack_panel,
      .pack_panel_transposed = pack_panel_transposed,
      .quantize_to_bytes = quantize_to_bytes,
      .multiply_int8 = multiply_int8<false>,
      .multiply_int8_with_dot =
          has_dot_products() ? multiply_int8<ONMT_HAS_QUAD_PRODUCTS> : nullptr,
      .peak_loop_int8 = peak_loop_int8,
      .add = add,
      .add_scaled = add_scaled,
      .round_to_bf16 = round_to_bf16,
      .sum_squares = sum_squares,
      .sample_gradient = sample_gradient,
      .add_weighted_rows = add_weighted_rows,
      .rnn_cell = rnn_cell,
      .rnn_cell_backward = rnn_cell_backward,
      .layer_norm_backward = layer_norm_backward,
      .layer_norm_weights = layer_norm_weights,
      .head_attention = head_attention,
      .head_attention_backward = head_attention_backward,
      .query_attention = query_attention,
      .crf_sentence = crf_sentence,
      .crf_transitions = crf_transitions,
      .scan_logits = scan_logits};
#define ONMT_SET_ROW_KERNEL(kernel, Args) kernels.kernel = kernel;
  ONMT_ROW_KERNELS(ONMT_SET_ROW_KERNEL)
#undef ONMT_SET_ROW_KERNEL
  return kernels;
}

template <class Unit>
KernelTable table_with_amx(std::string_view name) {
  KernelTable kernels = table(name);
  kernels.amx = amx_kernels<Unit>();
  return kernels;
}

template <class Unit>
std::vector<KernelTable> emulated_tables() {
  KernelTable with_bf16 = table("emulated-bf16");
  with_bf16.bf16 = bf16_kernels<Unit>();
  return {table_with_amx<Unit>("emulated-amx"), with_bf16};
}

}  // namespace onmt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace onmt::cpu {

const std::vector<KernelTable>& kernel_tables() {
  static const std::vector<KernelTable> tables = [] {
    std::vector<KernelTable> usable;
#if HWY_TARGETS & HWY_AVX3
    if ((hwy::SupportedTargets() & HWY_AVX3) != 0) {
      if (enable_amx()) usable.push_back(N_AVX3::table_with_amx<N_AVX3::Amx>("amx"));
      usable.push_back(N_AVX3::table("avx512"));
    }
#endif
#if HWY_TARGETS & HWY_AVX2
    if ((hwy::SupportedTargets() & HWY_AVX2) != 0) usable.push_back(N_AVX2::table("avx2"));
#endif
    usable.push_back(HWY_STATIC_DISPATCH(table)("portable"));
    return usable;
  }();
  return tables;
}

const std::vector<KernelTable>& emulated_kernel_tables() {
  static const std::vector<KernelTable> tables =
      HWY_STATIC_DISPATCH(emulated_tables)<HWY_STATIC_DISPATCH(EmulatedAmx)>();
  return tables;
}

}  // namespace onmt::cpu
#endif
