// Top-k over stored logits, or fused with the output product, a chunk of logits at a time.
#include <algorithm>
#include <cmath>
#include <limits>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

// A TopKList takes time in proportion to its size for each logit that enters it.
constexpr Index kLongestInsertionList = 64;

// Fills a long list at once.
void select_best(std::span<const float> logits, const TopKList& best) {
  thread_local std::vector<std::pair<float, std::int32_t>> entries;  // The logits are negated.
  entries.clear();
  for (std::int32_t id = 0; id < std::ssize(logits); ++id)
    if (logits[id] > best.worst() && !best.bans(id)) entries.emplace_back(-logits[id], id);
  const Index count = std::min(best.size, std::ssize(entries));
  std::nth_element(entries.begin(), entries.begin() + count, entries.end());
  std::sort(entries.begin(), entries.begin() + count);
  for (Index rank = 0; rank < count; ++rank) {
    best.logits[rank] = -entries[rank].first;
    best.ids[rank] = entries[rank].second;
  }
}

TopKList best_of(const TopK& args, Index row) {
  return {args.log_probs.row(row), args.ids.row(row), args.ids.cols, args.banned};
}

void reset(const TopKList& best) {
  std::fill_n(best.logits, best.size, -std::numeric_limits<float>::infinity());
  std::fill_n(best.ids, best.size, kNoRow);
}

void normalize(const TopK& args, Index row, std::span<const PartialSoftmax> parts) {
  const float max = std::ranges::max(parts, {}, &PartialSoftmax::max).max;
  float sum = 0;
  for (const PartialSoftmax& part : parts) sum += part.sum * std::exp(part.max - max);
  const float log_sum_exp = max + std::log(sum);
  for (Index rank = 0; rank < args.ids.cols; ++rank) args.log_probs(row, rank) -= log_sum_exp;
  if (args.log_sum_exp) args.log_sum_exp[row] = log_sum_exp;
}

}  // namespace

void CpuBackend::top_k(const TopK& args) {
  const Index words = args.logits.cols;
  for_rows(args.logits.rows, 2 * words, [&](Index row) {
    thread_local std::vector<PartialSoftmax> parts;
    parts.clear();
    TopKList best = best_of(args, row);
    reset(best);
    if (best.size > kLongestInsertionList) {
      select_best({args.logits.row(row), std::size_t(words)}, best);
      best.size = 1;  // Nothing beats the first entry, so the scan only adds up the softmax.
    }
    for (Index first = 0; first < words; first += kLogitChunk)
      parts.push_back(kernels_.scan_logits(
          {&args.logits(row, first), std::size_t(std::min(kLogitChunk, words - first))}, first,
          best));
    normalize(args, row, parts);
  });
}

// Each thread ranks its shard of the words. The other shards' lists are then merged into the first.
bool CpuBackend::top_k_of_product(const Gemm& product, const TopK& args) {
  constexpr Index kRowsAtOnce = 32 * kTileRows;
  constexpr Index kStride = kLogitChunk + 16;
  const Index rows = product.a.rows, words = product.weight.width(), k = args.ids.cols;
  if (k > kLongestInsertionList) return false;
  const Index chunks = ceil_div(words, kLogitChunk);
  const Index shards = std::min(pool_.size(), chunks);
  const Product whole = prepared(product);

  std::vector<PartialSoftmax> parts(rows * chunks);
  std::vector<float> other_logits((shards - 1) * rows * k);
  std::vector<std::int32_t> other_ids(other_logits.size());
  const auto best = [&](Index shard, Index row) {
    const Index at = ((shard - 1) * rows + row) * k;
    return shard == 0 ? best_of(args, row)
                      : TopKList{&other_logits[at], &other_ids[at], k, args.banned};
  };

  parallel(shards, [&](Index shard) {
    thread_local std::vector<float> memory;
    float* aligned = aligned_scratch(memory, kRowsAtOnce * kStride);
    for (Index row = 0; row < rows; ++row) reset(best(shard, row));
    for (Index s = chunks * shard / shards; s < chunks * (shard + 1) / shards; ++s)
      for (Index row = 0, first = s * kLogitChunk; row < rows; row += kRowsAtOnce) {
        const Floats logits{aligned, std::min(kRowsAtOnce, rows - row),
                            std::min(kLogitChunk, words - first), kStride};
        multiply_part(whole.rows(row, logits.rows), first, logits);
        for (Index r = 0; r < logits.rows; ++r)
          parts[(row + r) * chunks + s] = kernels_.scan_logits(
              {logits.row(r), std::size_t(logits.cols)}, first, best(shard, row + r));
      }
  });

  for_rows(rows, 16 * (shards * k + chunks), [&](Index row) {
    for (Index shard = 1; shard < shards; ++shard)
      for (Index rank = 0; rank < k; ++rank)
        best(0, row).offer(best(shard, row).logits[rank], best(shard, row).ids[rank]);
    normalize(args, row, std::span(parts).subspan(row * chunks, chunks));
  });
  return true;
}

}  // namespace onmt::cpu
