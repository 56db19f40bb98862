// Matrix products, cut into blocks that fit the caches. The right operand is packed into panels of
// [depth, panel_width]; the left one is read where it lies, unless it must be transposed.
#include <algorithm>
#include <array>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

// A block of the left operand stays in the second-level cache while all panels pass.
constexpr Index kMaxBlockRows = 32 * kTileRows;
constexpr Index kMaxGradientBlockRows = 16 * kTileRows;
// Below this many multiply-adds, handing a task to another thread costs more than it saves.
constexpr Index kLeastTaskWork = 1 << 16;
// The kernels prefetch a little past the panel that they are reading.
constexpr Index kOverhangBytes = 4096;

// [0, extent) in the fewest pieces of at most `limit`, about equal, and each a multiple of `unit`.
class Cut {
 public:
  Cut(Index extent, Index limit, Index unit = 1)
      : extent_(extent), unit_(unit), count_(ceil_div(extent, round_up(limit, unit))) {}

  Index count() const { return count_; }
  Index begin(Index piece) const {
    return std::min(extent_, ceil_div(extent_, unit_) * piece / count_ * unit_);
  }
  Index size(Index piece) const { return begin(piece + 1) - begin(piece); }

 private:
  Index extent_;
  Index unit_;
  Index count_;
};

// Several tasks a thread, so that they finish together.
Index task_count(Index threads, Index work) {
  return threads == 1 ? 1 : std::clamp<Index>(work / kLeastTaskWork, 1, 4 * threads);
}

}  // namespace

Index CpuBackend::packed_bytes(const PackedWeight& weight) const {
  const Index rows = packed_depth(weight) + (is_int16(weight) ? 1 : 0);
  return round_up(weight.width(), kernels_.panel_width) * rows * Index(sizeof(float)) +
         kOverhangBytes;
}

// They follow the panels.
float* CpuBackend::column_units(const PackedWeight& weight) const {
  return static_cast<float*>(weight.packed) +
         round_up(weight.width(), kernels_.panel_width) * packed_depth(weight);
}

void CpuBackend::pack_int16(const PackedWeight& weight) {
  const Index width = kernels_.panel_width;
  const Index depth = packed_depth(weight);
  for_rows(ceil_div(weight.width(), width), width * weight.depth(), [&](Index p) {
    thread_local std::vector<float> memory;
    memory.resize(std::max<Index>(std::ssize(memory), width * depth));
    const Tensor pairs{memory.data(), std::min(width, weight.width() - p * width), depth};
    float* units = column_units(weight) + p * width;
    std::fill_n(units, width, 0.F);
    for (Index i = 0; i < pairs.rows; ++i)
      units[i] = kernels_.quantize(weight.source.row(p * width + i), weight.depth(), pairs.row(i));
    kernels_.pack_panel_transposed(pairs, static_cast<float*>(weight.packed) + p * width * depth);
  });
}

void CpuBackend::pack(const PackedWeight& weight) {
  if (is_int16(weight)) return pack_int16(weight);
  const Index width = kernels_.panel_width;
  const Index panels = ceil_div(weight.width(), width);
  const auto columns = [&](Index p) { return std::min(width, weight.width() - p * width); };
  const auto panel = [&](Index p) {
    return static_cast<float*>(weight.packed) + p * width * weight.depth();
  };
  if (!weight.is_backward)
    return for_rows(panels, width * weight.depth(), [&](Index p) {
      kernels_.pack_panel_transposed(weight.source.slice(p * width, columns(p)), panel(p));
    });

  // A few rows at a time, so that the source is read in order.
  const Cut depths(weight.depth(), 32);
  for_rows(depths.count(), 32 * weight.width(), [&](Index d) {
    const Tensor rows = weight.source.slice(depths.begin(d), depths.size(d));
    for (Index p = 0; p < panels; ++p)
      kernels_.pack_panel(rows.columns(p * width, columns(p)), panel(p) + depths.begin(d) * width);
  });
}

CpuBackend::Product CpuBackend::Product::rows(Index first, Index count) const {
  Product part = *this;
  part.a = a.slice(first, count);
  if (row_units != nullptr) part.row_units += first;
  if (bytes.values) part.bytes = bytes.slice(first, count);
  return part;
}

CpuBackend::Product CpuBackend::prepared(const Gemm& args) {
  const Index rows = args.a.rows;
  const auto room_for = [&](Index floats) {
    quantized_inputs_.resize(std::max(std::ssize(quantized_inputs_), floats));
    return quantized_inputs_.data();
  };
  Product product{args};
  if (args.weight.is_int8) {
    // A line more keeps the rows of a tile out of each other's cache sets.
    const Index stride = round_up(args.a.cols, 64) + 64;
    byte_units_.resize(std::max(std::ssize(byte_units_), rows));
    product.bytes = {{reinterpret_cast<std::uint8_t*>(room_for(rows * stride / 4)), rows, stride},
                     byte_units_.data()};
    for_rows(rows, args.a.cols, [&](Index r) {
      byte_units_[r] =
          kernels_.quantize_to_bytes(args.a.row(r), args.a.cols, product.bytes.values.row(r));
    });
  } else if (is_int16(args.weight)) {
    const Index depth = packed_depth(args.weight);
    product.a = {room_for(rows * (depth + 1)), rows, depth};
    float* units = product.a.row(rows);
    for_rows(rows, args.a.cols, [&](Index r) {
      units[r] = kernels_.quantize(args.a.row(r), args.a.cols, product.a.row(r));
    });
    product.row_units = units;
  }
  return product;
}

void CpuBackend::gemm(const Gemm& args) {
  if (args.out.size() == 0) return;
  const Product product = prepared(args);
  const Index work = args.out.size() * args.a.cols / (args.weight.is_int8 ? 4 : 1);
  const Index tasks = task_count(pool_.size(), work);

  // Threads split the panels, and then the rows if there are too few of those. Many rows are enough
  // to go round, and each is then read and written by one core.
  const bool has_many_rows = args.out.rows >= 4 * tasks * kMaxBlockRows;
  const Cut groups(args.out.cols, ceil_div(args.out.cols, has_many_rows ? 1 : tasks),
                   std::max(kernels_.panel_width, Int8Weight::kBlockRows));
  const Index row_limit = ceil_div(args.out.rows, std::max<Index>(tasks / (2 * groups.count()), 1));
  const Cut blocks(args.out.rows, std::min(row_limit, kMaxBlockRows), kTileRows);
  parallel(blocks.count() * groups.count(), [&](Index task) {
    const Index row = blocks.begin(task / groups.count());
    const Index rows = blocks.size(task / groups.count());
    const Index col = groups.begin(task % groups.count());
    multiply_part(product.rows(row, rows), col,
                  args.out.slice(row, rows).columns(col, groups.size(task % groups.count())));
  });
}

void CpuBackend::multiply_part(const Product& product, Index first_col, Tensor out) const {
  if (!product.weight.is_int8) return multiply_panels(product, first_col, out);
  const Int8Weight weight{static_cast<std::int8_t*>(product.weight.packed), product.weight.width(),
                          product.weight.depth()};
  const auto kernel = kernels_.multiply_int8_with_vnni != nullptr ? kernels_.multiply_int8_with_vnni
                                                                  : kernels_.multiply_int8;
  kernel({product.bytes, weight.slice(first_col, out.cols),
          product.bias.columns(first_col, out.cols).data, out, product.accumulate,
          product.is_rectified});
}

void CpuBackend::multiply_panels(const Product& args, Index first_col, Tensor out) const {
  const Index width = kernels_.panel_width;
  const Index depth = args.a.cols;
  const Index first = first_col / width;
  const Index end = first + ceil_div(out.cols, width);
  const Cut depths(depth, kernels_.max_depth);
  const auto panel_at = [&](Index p, Index k) {
    return static_cast<const float*>(args.weight.packed) + (p * depth + k) * width;
  };
  for (Index d = 0, k = 0; k < depth; ++d) {
    const Index next_k = depths.begin(d + 1);
    for (Index p = first, col = 0; p < end; ++p, col += width) {
      const float* next = p + 1 < end      ? panel_at(p + 1, k)
                          : next_k < depth ? panel_at(first, next_k)
                                           : panel_at(end * width < args.out.cols ? end : 0, 0);
      kernels_.multiply_panel({.a = &args.a(0, k),
                               .tile_step = kTileRows * args.a.stride,
                               .row_step = args.a.stride,
                               .k_step = 1,
                               .panel = panel_at(p, k),
                               .depth = next_k - k,
                               .next_panel = next,
                               .bias = k == 0 && args.bias ? args.bias.data + p * width : nullptr,
                               .out = out.columns(col, std::min(width, out.cols - col)),
                               .accumulate = args.accumulate || k > 0,
                               .is_rectified = args.is_rectified && next_k == depth,
                               .row_units = args.row_units,
                               .column_units = args.row_units != nullptr
                                                   ? column_units(args.weight) + p * width
                                                   : nullptr});
    }
    k = next_k;
  }
}

Index CpuBackend::scratch_bytes(const WeightGradient& args) const {
  const Index floats_per_token =
      round_up(args.weight_grad.cols, kernels_.panel_width) + pool_.size() * kMaxGradientBlockRows;
  return floats_per_token * kernels_.max_depth * Index(sizeof(float));
}

// The depth of this product is the tokens of all uses together. It goes a slab of them at a time.
void CpuBackend::weight_gradient(const WeightGradient& args) {
  Index tokens = 0;
  for (const WeightGradient::Use& use : args.uses) tokens += use.input.rows;
  if (add_small_gradient(args, tokens)) return;
  const Cut slabs(tokens, kernels_.max_depth);

  auto use = args.uses.begin();
  Index taken = 0;
  Slab slab;
  for (Index s = 0; s < slabs.count(); ++s) {
    slab.clear();
    for (Index wanted = slabs.size(s); wanted > 0;) {
      const Index rows = std::min(wanted, use->input.rows - taken);
      slab.push_back({use->input.slice(taken, rows), use->output_grad.slice(taken, rows)});
      wanted -= rows;
      taken += rows;
      if (taken == use->input.rows) ++use, taken = 0;
    }
    add_slab_gradient(slab, slabs.size(s), args);
  }
}

void CpuBackend::add_slab_gradient(const Slab& slab, Index depth, const WeightGradient& args) {
  const Tensor out = args.weight_grad;
  const Index width = kernels_.panel_width;
  const Index panels = ceil_div(out.cols, width);
  const auto columns = [&](Index p) { return std::min(width, out.cols - p * width); };

  const Index bytes = panels * width * kernels_.max_depth * Index(sizeof(float)) + kOverhangBytes;
  if (packed_inputs_.bytes() < bytes) packed_inputs_ = Buffer(*this, bytes);
  const auto panel = [&](Index p) { return packed_inputs_.data<float>() + p * width * depth; };
  for_rows(panels, width * depth, [&](Index p) {
    float* to = panel(p);
    for (const WeightGradient::Use& use : slab) {
      kernels_.pack_panel(use.input.columns(p * width, columns(p)), to);
      to += use.input.rows * width;
    }
  });

  const Index tasks = task_count(pool_.size(), out.size() * depth);
  const Cut blocks(out.rows, std::min(ceil_div(out.rows, tasks), kMaxGradientBlockRows), kTileRows);
  parallel(blocks.count(), [&](Index block) {
    const Index first = blocks.begin(block);
    const Index rows = blocks.size(block);
    // The odd number of cache lines keeps the tiles from competing for the same cache sets.
    const Index tile_step = round_up(depth * kTileRows + 2, 32) + 16;
    thread_local std::vector<float> tiles;
    tiles.resize(std::max<Index>(std::ssize(tiles), ceil_div(rows, kTileRows) * tile_step));

    float* to = tiles.data();
    for (const WeightGradient::Use& use : slab) {
      const Tensor grads = use.output_grad.columns(first, rows);
      for (Index k = 0; k < grads.rows; ++k, to += kTileRows) {
        const float* later = grads.row(std::min(k + 8, grads.rows - 1));
        for (Index i = 0; i < rows + 15; i += 16) __builtin_prefetch(later + i, 0, 2);
        kernels_.pack_tile_row(grads.row(k), rows, to, tile_step);
        if (args.bias_grad) kernels_.add(grads.row(k), args.bias_grad.data + first, rows);
      }
    }
    for (Index p = 0; p < panels; ++p)
      kernels_.multiply_panel({.a = tiles.data(),
                               .tile_step = tile_step,
                               .row_step = 1,
                               .k_step = kTileRows,
                               .panel = panel(p),
                               .depth = depth,
                               .next_panel = panel((p + 1) % panels),
                               .out = out.slice(first, rows).columns(p * width, columns(p)),
                               .accumulate = true});
  });
}

}  // namespace onmt::cpu
