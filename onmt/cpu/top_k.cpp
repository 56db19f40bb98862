// Each row's best words: of logits in memory, or of a stretch at a time as the product makes them.
#include <algorithm>
#include <cmath>
#include <limits>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

Ranking ranking_of(const TopK& args, Index row) {
  return {args.log_probs.row(row), args.ids.row(row), args.ids.cols, args.banned};
}

void empty(const Ranking& ranking) {
  std::fill_n(ranking.logits, ranking.size, -std::numeric_limits<float>::infinity());
  std::fill_n(ranking.ids, ranking.size, kNoRow);
}

void normalize(const TopK& args, Index row, std::span<const SoftmaxPart> parts) {
  const float largest = std::ranges::max(parts, {}, &SoftmaxPart::largest).largest;
  float total = 0;
  for (const SoftmaxPart& part : parts) total += part.total * std::exp(part.largest - largest);
  const float log_total = largest + std::log(total);
  for (Index rank = 0; rank < args.ids.cols; ++rank) args.log_probs(row, rank) -= log_total;
  if (args.log_sum_exp) args.log_sum_exp[row] = log_total;
}

}  // namespace

void CpuBackend::top_k(const TopK& args) {
  const Index words = args.logits.cols;
  for_rows(args.logits.rows, 2 * words, [&](Index row) {
    thread_local std::vector<SoftmaxPart> parts;
    parts.clear();
    const Ranking ranking = ranking_of(args, row);
    empty(ranking);
    for (Index first = 0; first < words; first += kLogitStretch)
      parts.push_back(kernels_.scan_logits(
          {&args.logits(row, first), std::size_t(std::min(kLogitStretch, words - first))}, first,
          ranking));
    normalize(args, row, parts);
  });
}

// Each thread ranks its share of the words. The first one's ranking then takes in the others'.
bool CpuBackend::top_k_of_product(const Gemm& product, const TopK& args) {
  constexpr Index kRowsAtOnce = 32 * kTileRows;
  constexpr Index kStride = kLogitStretch + 16;
  const Index rows = product.a.rows, words = product.weight.width(), k = args.ids.cols;
  const Index stretches = ceil_div(words, kLogitStretch);
  const Index shares = std::min(pool_.size(), stretches);
  const Product whole = prepared(product);

  std::vector<SoftmaxPart> parts(rows * stretches);
  std::vector<float> other_logits((shares - 1) * rows * k);
  std::vector<std::int32_t> other_ids(other_logits.size());
  const auto ranking = [&](Index share, Index row) {
    const Index at = ((share - 1) * rows + row) * k;
    return share == 0 ? ranking_of(args, row)
                      : Ranking{&other_logits[at], &other_ids[at], k, args.banned};
  };

  parallel(shares, [&](Index share) {
    thread_local std::vector<float> memory;
    float* aligned = room_in(memory, kRowsAtOnce * kStride);
    for (Index row = 0; row < rows; ++row) empty(ranking(share, row));
    for (Index s = stretches * share / shares; s < stretches * (share + 1) / shares; ++s)
      for (Index row = 0, first = s * kLogitStretch; row < rows; row += kRowsAtOnce) {
        const Floats logits{aligned, std::min(kRowsAtOnce, rows - row),
                            std::min(kLogitStretch, words - first), kStride};
        multiply_part(whole.rows(row, logits.rows), first, logits);
        for (Index r = 0; r < logits.rows; ++r)
          parts[(row + r) * stretches + s] = kernels_.scan_logits(
              {logits.row(r), std::size_t(logits.cols)}, first, ranking(share, row + r));
      }
  });

  for_rows(rows, 16 * (shares * k + stretches), [&](Index row) {
    for (Index share = 1; share < shares; ++share)
      for (Index rank = 0; rank < k; ++rank)
        ranking(0, row).offer(ranking(share, row).logits[rank], ranking(share, row).ids[rank]);
    normalize(args, row, std::span(parts).subspan(row * stretches, stretches));
  });
  return true;
}

}  // namespace onmt::cpu
