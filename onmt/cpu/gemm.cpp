// Products with a packed weight. The left operand is read in place, or first rounded.
#include "onmt/cpu/backend.h"
#include "onmt/cpu/partition.h"

namespace onmt::cpu {
namespace {

// A block of the left operand stays in the second-level cache while all panels pass.
constexpr Index kMaxBlockRows = 32 * kTileRows;

// A small weight never leaves the first-level cache. Its product stalls on the rows of the input or
// the output instead, so the next block of the wider of the two is prefetched.
PrefetchRange after_block(const Gemm& block) {
  constexpr Index kMaxSmallFloats = 1 << 12;
  if (block.a.cols * block.out.cols > kMaxSmallFloats) return {};
  return PrefetchRange::rows_after(block.a.cols > block.out.cols ? block.a : block.out);
}

}  // namespace

CpuBackend::Product CpuBackend::Product::rows(Index first, Index count) const {
  Product part = *this;
  part.a = a.slice(first, count);
  if (row_scales != nullptr) part.row_scales += first;
  if (bytes.values) part.bytes = bytes.slice(first, count);
  return part;
}

CpuBackend::Product CpuBackend::with_operand_buffers(const Gemm& args,
                                                     OperandMemory& memory) const {
  const Index rows = args.a.rows;
  Product product{args};
  const Index readable_rows = rows + kAmxRows;
  if (args.weight.is_int8) {
    const Index stride = padded_stride(ceil_div(args.a.cols, 4));
    auto* bytes =
        reinterpret_cast<std::uint8_t*>(aligned_scratch(memory.values, readable_rows * stride));
    memory.byte_scales.resize(std::max(std::ssize(memory.byte_scales), rows));
    product.bytes = {{bytes, rows, 4 * stride}, memory.byte_scales.data()};
  } else if (mode().precision != Precision::fp32) {
    const Index depth = packed_depth(args.weight), stride = padded_stride(depth);
    product.a = {aligned_scratch(memory.values, readable_rows * (stride + 1)), rows, depth, stride};
    if (!is_amx_bf16()) product.row_scales = product.a.row(rows);
  }
  return product;
}

void CpuBackend::quantize(Floats from, const Product& to) const {
  if (is_amx_bf16() && !to.weight.is_int8) return amx().round_rows(from, to.a);
  if (to.row_scales != nullptr)
    return kernels_of(to.weight).quantize(
        from, to.weight.multiplies_gradients ? Rounding::dithered : Rounding::nearest, to.a,
        to.row_scales);
  for (Index r = 0; r < to.bytes.values.rows; ++r)
    to.bytes.scales[r] = kernels_.quantize_to_bytes(from.row(r), from.cols, to.bytes.values.row(r));
}

CpuBackend::Product CpuBackend::prepared(const Gemm& args) {
  if (!args.weight.is_int8 && mode().precision == Precision::fp32) return {args};
  const Product product = with_operand_buffers(args, operand_memory_);
  const Partition pieces(args.a.rows, 16);
  for_rows(pieces.count(), 16 * args.a.cols, [&](Index i) {
    quantize(args.a.slice(pieces.begin(i), pieces.size(i)),
             product.rows(pieces.begin(i), pieces.size(i)));
  });
  return product;
}

void CpuBackend::multiply_serially(const Gemm& args, PrefetchRange prefetch) const {
  thread_local OperandMemory memory;
  Product product = with_operand_buffers(args, memory);
  product.prefetch = prefetch;
  quantize(args.a, product);
  multiply_part(product, 0, args.out);
}

void CpuBackend::gemm(const Gemm& args) {
  if (args.out.size() == 0) return;
  const Index rows = args.out.rows, cols = args.out.cols;
  const Index depth = args.weight.is_int8 ? args.a.cols / 4 : packed_depth(args.weight);
  const Index tasks = task_count(pool_.size(), args.out.size() * depth);

  // AMX passes over the weight faster than it can come from memory, so its blocks are larger.
  constexpr Index kAmxBlockFloats = 1 << 17;
  const Index unit = uses_amx(args.weight) ? 2 * kAmxRows : kTileRows;
  const Index block_rows =
      uses_amx(args.weight)
          ? std::clamp<Index>(kAmxBlockFloats / std::max<Index>(depth, 1), 256, 512)
          : kMaxBlockRows;

  // With enough rows, threads split only the rows, so one core reads and writes each. Fewer rows
  // are enough if every core can keep the whole weight in its cache.
  constexpr Index kMaxCachedFloats = 1 << 17;
  const Index min_rows = cols * depth <= kMaxCachedFloats ? 2 * unit : 4 * kMaxBlockRows;
  if (tasks == 1 || rows >= tasks * min_rows) {
    const Partition blocks(rows, std::min(ceil_div(rows, tasks), block_rows), unit);
    return parallel(blocks.count(), [&](Index block) {
      Gemm part = args;
      part.a = args.a.slice(blocks.begin(block), blocks.size(block));
      part.out = args.out.slice(blocks.begin(block), blocks.size(block));
      multiply_serially(part, after_block(part));
    });
  }

  // Otherwise threads split the panels, and then the rows if there are too few panels.
  const Product product = prepared(args);
  const Partition groups(cols, ceil_div(cols, tasks),
                         std::max(kernels_.panel_width, Int8Weight::kBlockRows));
  const Index row_limit = ceil_div(rows, std::max<Index>(tasks / (2 * groups.count()), 1));
  const Partition blocks(rows, std::min(row_limit, block_rows), unit);
  parallel(blocks.count() * groups.count(), [&](Index task) {
    const Index block = task / groups.count(), group = task % groups.count();
    const Floats out = args.out.slice(blocks.begin(block), blocks.size(block));
    multiply_part(product.rows(blocks.begin(block), out.rows), groups.begin(group),
                  out.columns(groups.begin(group), groups.size(group)));
  });
}

void CpuBackend::multiply_part(const Product& product, Index first_col, Floats out) const {
  const float* bias = product.bias.columns(first_col, out.cols).data;
  if (product.weight.is_int8) {
    const Int8Weight weight{static_cast<std::int8_t*>(product.weight.packed),
                            product.weight.width(), product.weight.depth()};
    const auto kernel = kernels_.amx ? amx().multiply_int8
                        : kernels_.multiply_int8_with_dot != nullptr
                            ? kernels_.multiply_int8_with_dot
                            : kernels_.multiply_int8;
    kernel({product.bytes, weight.slice(first_col, out.cols), bias, out, product.accumulate,
            product.applies_relu});
  } else if (is_amx_bf16()) {
    amx().multiply_bf16({product.a, bf16_weight(product.weight).from_column(first_col), bias, out,
                         product.accumulate, product.applies_relu});
  } else {
    multiply_panels(product, first_col, out);
  }
}

void CpuBackend::multiply_panels(const Product& args, Index first_col, Floats out) const {
  const Index width = kernels_.panel_width;
  const Index depth = args.a.cols;
  const Index first = first_col / width;
  const Index end = first + ceil_div(out.cols, width);
  const Panels panels = panels_of(args.weight);
  const auto kernel = kernels_of(args.weight).multiply;
  const Partition depths(depth, kernels_.max_depth);
  const auto panel_at = [&](Index p, Index k) { return panels.panel(p) + k * width; };
  for (Index d = 0, k = 0; k < depth; ++d) {
    const Index next_k = depths.begin(d + 1);
    for (Index p = first, col = 0; p < end; ++p, col += width) {
      const float* next = p + 1 < end      ? panel_at(p + 1, k)
                          : next_k < depth ? panel_at(first, next_k)
                                           : panel_at(end * width < args.out.cols ? end : 0, 0);
      const PrefetchRange prefetch = args.prefetch.size > 0
                                         ? args.prefetch.part(p - first, end - first)
                                         : PrefetchRange{next, width * (next_k - k)};
      const PanelColumns columns = panels.from_column(p * width);
      kernel({.a = &args.a(0, k),
              .tile_step = kTileRows * args.a.stride,
              .row_step = args.a.stride,
              .k_step = 1,
              .panel = panel_at(p, k),
              .depth = next_k - k,
              .prefetch = prefetch,
              .bias = k == 0 && args.bias ? args.bias.data + p * width : nullptr,
              .out = out.columns(col, std::min(width, out.cols - col)),
              .accumulate = args.accumulate || k > 0,
              .applies_relu = args.applies_relu && next_k == depth,
              .row_scales = args.row_scales,
              .column_scales = columns.scales,
              .column_offsets = k == 0 ? columns.offsets : nullptr});
    }
    k = next_k;
  }
}

}  // namespace onmt::cpu
