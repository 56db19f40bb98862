// The output layer's backward pass, over the few entries of its gradient that the sample keeps.
#include <algorithm>
#include <numeric>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

// The entries of words [first, end), each naming its token. Tokens ascend, which fixes the order of
// sums. Each token's entries ascend by word.
class ByWord {
 public:
  ByWord(std::span<const std::vector<SparseEntry>> by_token, Index first, Index end)
      : starts_(end - first + 2) {
    std::vector<std::span<const SparseEntry>> parts;
    for (const std::vector<SparseEntry>& all : by_token) {
      const auto begin = std::ranges::lower_bound(all, first, {}, &SparseEntry::row);
      auto entry = begin;
      for (; entry != all.end() && entry->row < end; ++entry) ++starts_[entry->row - first + 2];
      parts.emplace_back(begin, entry);
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(starts_.back());
    for (std::int32_t token = 0; token < std::ssize(parts); ++token)
      for (const SparseEntry& entry : parts[token])
        entries_[starts_[entry.row - first + 1]++] = {token, entry.weight};
  }

  // `word` counts from `first`.
  std::span<const SparseEntry> operator[](Index word) const {
    return std::span(entries_).subspan(starts_[word], starts_[word + 1] - starts_[word]);
  }

 private:
  std::vector<Index> starts_;
  std::vector<SparseEntry> entries_;
};

}  // namespace

// The sampled entries are listed twice, by token and by word.
Index CpuBackend::sampling_scratch_bytes(const SampledLoss& args) const {
  const double entries = std::min(double(args.weight.rows), 2.0 / args.threshold);
  return Index(entries) * args.input.rows * 2 * Index(sizeof(SparseEntry));
}

void CpuBackend::sampled_loss(const SampledLoss& args) {
  const Index tokens = args.input.rows;
  const Index words = args.weight.rows;
  if (std::ssize(sampled_) < tokens) sampled_.resize(tokens);
  for_rows(tokens, 3 * words, [&](Index token) {
    if (!args.has_gradient) kernels_.softmax_loss(args.loss, token);
    kernels_.sample_gradient(args, token, sampled_[token]);
    kernels_.add_weighted_rows(sampled_[token], args.weight, args.input_grad.row(token));
  });

  // Frequent words come first and have most of the entries, so the first tasks take fewer words.
  const Index tasks = pool_.size() == 1 ? 1 : 4 * pool_.size();
  const auto first_of = [&](Index task) { return words * task * task / (tasks * tasks); };
  parallel(tasks, [&](Index task) {
    const Index first = first_of(task), end = first_of(task + 1);
    const ByWord by_word({sampled_.data(), std::size_t(tokens)}, first, end);
    for (Index word = first; word < end; ++word) {
      const std::span<const SparseEntry> entries = by_word[word - first];
      kernels_.add_weighted_rows(entries, args.input, args.weight_grad.row(word));
      float sum = 0;
      for (const SparseEntry& entry : entries) sum += entry.weight;
      args.bias_grad(0, word) += sum;
    }
  });
}

}  // namespace onmt::cpu
