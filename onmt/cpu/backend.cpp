// The CPU back end's parallel loops, and the kernels that are split by rows.
#include "onmt/cpu/backend.h"

#include <algorithm>
#include <array>
#include <numeric>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "onmt/tensor/formulas.h"

namespace onmt::cpu {
namespace {

constexpr Index kShortRow = 128;

// Adam's moments and tiny probabilities decay into denormals, which x86 computes a hundred times
// slower. The caller's own mode is put back.
class FlushDenormals {
#if defined(__x86_64__)
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushResults | kFlushInputs); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushInputs = 0x40;
  unsigned saved_ = _mm_getcsr();
#endif
};

// Without VNNI, a pair of integers takes two instructions. AVX2 has a spare port for the second,
// and AVX-512 has none. Every CPU with AVX-512 bf16 has VNNI too, which is faster.
Precision resolved(Precision wanted, const KernelTable& kernels) {
  if (wanted != Precision::automatic) return wanted;
  if (kernels.amx) return Precision::bf16;
  if (kernels.int16_with_vnni) return Precision::int16_int8;
  return kernels.name == "avx2" ? Precision::int16 : Precision::fp32;
}

Index cost_per_row(const Work& work, Index rows) {
  return Index(std::max(work.operations, work.bytes) / 4) / std::max<Index>(rows, 1);
}

}  // namespace

CpuBackend::CpuBackend(Index threads, const std::string& instruction_set, Precision precision)
    : Backend({.precision = resolved(precision, kernels_for(instruction_set))}),
      kernels_(kernels_for(instruction_set)),
      gemm_kernels_(kernels_.products(mode().precision)),
      gradient_kernels_(kernels_.gradient_products(mode().precision)),
      pool_(threads) {}

const char* CpuBackend::number_type(const PackedWeight& weight) const {
  if (weight.is_int8 || &kernels_of(weight) != &gemm_kernels_) return "int8";
  return name_of(is_integer(mode().precision) ? Precision::int16 : mode().precision);
}

std::string CpuBackend::description() const {
  const Precision precision = mode().precision;
  return fmt::format("CPU ({}{}, {} thread{})", kernels_.name,
                     precision == Precision::fp32 ? "" : fmt::format(", {}", name_of(precision)),
                     pool_.size(), pool_.size() == 1 ? "" : "s");
}

void CpuBackend::parallel(Index tasks, ThreadPool::Body body) {
  pool_.for_each(tasks, [&](Index task) {
    [[maybe_unused]] const FlushDenormals guard;
    body(task);
  });
}

void CpuBackend::for_rows(Index rows, Index cost, ThreadPool::Body body) {
  constexpr Index kMinTaskCost = 8192;
  const Index tasks =
      std::min({rows, std::max<Index>(rows * cost / kMinTaskCost, 1), 8 * pool_.size()});
  parallel(tasks, [&](Index task) {
    for (Index row = rows * task / tasks; row < rows * (task + 1) / tasks; ++row) body(row);
  });
}

void CpuBackend::for_strips(Floats shape, FunctionRef<void(Index, Index)> body) {
  const Index strip = std::max<Index>(round_up(ceil_div(shape.cols, pool_.size()), 16), 16);
  for_rows(ceil_div(shape.cols, strip), shape.rows * strip,
           [&](Index i) { body(i * strip, std::min(strip, shape.cols - i * strip)); });
}

#define ONMT_RUN_BY_ROWS(name, Args)                                                      \
  void CpuBackend::name(const Args& args) {                                               \
    for_rows(args.count(), cost_per_row(args.work(), args.count()), kernels_.name, args); \
  }
ONMT_ROW_KERNELS(ONMT_RUN_BY_ROWS)
#undef ONMT_RUN_BY_ROWS

void CpuBackend::move_rows(const MoveRows& args) {
  const Index cols = args.to.cols;
  if (args.rounds_to_bf16)
    return for_rows(args.count(), 2 * cols, [&](Index r) {
      kernels_.round_to_bf16(args.from.row(args.from_rows ? args.from_rows[r] : r),
                             args.to.row(args.to_rows ? args.to_rows[r] : r), 2 * cols);
    });
  if (!args.from_rows && !args.to_rows && args.from.stride == cols && args.to.stride == cols &&
      cols < kShortRow && args.to.rows >= kShortRow) {
    // Contiguous short rows are moved as a few long ones.
    const Index count = args.to.rows / kShortRow;
    MoveRows part = args;
    part.from = {args.from.data, count, kShortRow * cols};
    part.to = {args.to.data, count, kShortRow * cols};
    move_rows(part);
    part.from = args.from.slice(count * kShortRow, args.to.rows % kShortRow);
    part.to = args.to.slice(count * kShortRow, args.to.rows % kShortRow);
    return move_rows(part);
  }
  for_rows(args.count(), cols, [&](Index r) {
    const Index from = args.from_rows ? args.from_rows[r] : r;
    const Index to = args.to_rows ? args.to_rows[r] : r;
    if (to == kNoRow || (from == kNoRow && args.accumulate)) return;
    if (!args.accumulate && from != kNoRow) {
      if (args.scale == 1)
        std::copy_n(args.from.row(from), cols, args.to.row(to));
      else
        std::transform(args.from.row(from), args.from.row(from) + cols, args.to.row(to),
                       [&](float x) { return args.scale * x; });
      return;
    }
    if (!args.accumulate) std::fill_n(args.to.row(to), cols, 0.F);
    if (from != kNoRow) kernels_.add_scaled(args.scale, args.from.row(from), args.to.row(to), cols);
  });
}

void CpuBackend::sum_groups(const SumGroups& args) {
  for_rows(args.to_rows.rows, 2 * args.to.cols, [&](Index group) {
    if (args.to_rows[group] == kNoRow) return;
    for (Index i = args.starts[group]; i < args.starts[group + 1]; ++i)
      kernels_.add(args.from.row(args.order[i]), args.to.row(args.to_rows[group]), args.to.cols);
  });
}

void CpuBackend::sum_rows(const SumRows& args) {
  for_strips(args.from, [&](Index first, Index count) {
    for (Index row = 0; row < args.from.rows; ++row)
      kernels_.add(args.from.row(row) + first, args.total.data + first, count);
  });
}

void CpuBackend::sum_squares(const SumSquares& args) {
  constexpr Index kParts = 256;  // A constant, so that the order of the additions is fixed.
  const Index rows = args.from.rows;
  std::array<double, kParts> parts{};
  for_rows(kParts, args.from.size() / kParts, [&](Index part) {
    double sum = 0;
    for (Index row = rows * part / kParts; row < rows * (part + 1) / kParts; ++row)
      sum += kernels_.sum_squares(args.from.row(row), args.from.cols);
    parts[part] = sum;
  });
  args.total[0] += float(std::accumulate(parts.begin(), parts.end(), 0.0));
}

void CpuBackend::layer_norm_backward(const LayerNorm& args) {
  for_rows(args.input.rows, 2 * args.input.cols, kernels_.layer_norm_backward, args);
  for_strips(args.input,
             [&](Index first, Index count) { kernels_.layer_norm_weights(args, first, count); });
}

void CpuBackend::for_heads(const MultiHeadAttention& args,
                           void (*kernel)(const MultiHeadAttention&, Index, Index)) {
  for_rows(args.query_rows.rows * args.heads,
           args.query_rows.cols * args.key_rows.cols * args.head_size(),
           [&](Index i) { kernel(args, i / args.heads, i % args.heads); });
}

void CpuBackend::head_attention(const MultiHeadAttention& args) {
  if (args.output_grad) return for_heads(args, kernels_.head_attention);
  const Index max_queries = args.query_rows.cols;
  for_rows(args.query_rows.size(), args.key_rows.cols * args.keys.cols,
           [&](Index i) { kernels_.query_attention(args, i / max_queries, i % max_queries); });
}

void CpuBackend::head_attention_backward(const MultiHeadAttention& args) {
  for_heads(args, kernels_.head_attention_backward);
}

void CpuBackend::crf_loss(const CrfLoss& args) {
  const Index tags = args.tags();
  for_rows(args.factors.rows, 8 * tags, [&](Index row) {
    for (Index col = 0; col < tags; ++col) args.exponentiate(row, col);
  });
  for_rows(args.sentences.rows, args.sentences.cols * tags * tags, kernels_.crf_sentence, args);
  if (args.scores_grad)
    for_rows(args.transitions.rows, args.scores.size(), kernels_.crf_transitions, args);
}

void CpuBackend::adapt_loss_scale(const AdaptLossScale& args) { formulas::adapt_loss_scale(args); }

}  // namespace onmt::cpu
