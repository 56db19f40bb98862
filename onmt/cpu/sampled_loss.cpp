// The output layer's backward pass, over the few entries of its gradient that the sample keeps.
#include <numeric>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

// The same entries by word, each naming its token. Tokens ascend, which fixes the order of sums.
class ByWord {
 public:
  ByWord(std::span<const std::vector<SparseEntry>> by_token, Index words) : starts_(words + 2) {
    for (const auto& entries : by_token)
      for (const SparseEntry& entry : entries) ++starts_[entry.row + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(starts_.back());
    for (std::int32_t token = 0; token < std::ssize(by_token); ++token)
      for (const SparseEntry& entry : by_token[token])
        entries_[starts_[entry.row + 1]++] = {token, entry.weight};
  }

  std::span<const SparseEntry> operator[](Index word) const {
    return std::span(entries_).subspan(starts_[word], starts_[word + 1] - starts_[word]);
  }

 private:
  std::vector<Index> starts_;
  std::vector<SparseEntry> entries_;
};

}  // namespace

void CpuBackend::sampled_loss(const SampledLoss& args) {
  const Index tokens = args.input.rows;
  const Index words = args.weight.rows;
  if (std::ssize(sampled_) < tokens) sampled_.resize(tokens);
  for_rows(tokens, 3 * words, [&](Index token) {
    kernels_.softmax_loss(args.loss, token);
    kernels_.sample_gradient(args, token, sampled_[token]);
    kernels_.add_weighted_rows(sampled_[token], args.weight, args.input_grad.row(token));
  });

  // Small tasks, since frequent words have most of the entries, and lie together.
  constexpr Index kWordsPerTask = 64;
  const ByWord by_word({sampled_.data(), std::size_t(tokens)}, words);
  parallel(ceil_div(words, kWordsPerTask), [&](Index task) {
    const Index end = std::min(words, (task + 1) * kWordsPerTask);
    for (Index word = task * kWordsPerTask; word < end; ++word) {
      kernels_.add_weighted_rows(by_word[word], args.input, args.weight_grad.row(word));
      for (const SparseEntry& entry : by_word[word]) args.bias_grad(0, word) += entry.weight;
    }
  });
}

}  // namespace onmt::cpu
