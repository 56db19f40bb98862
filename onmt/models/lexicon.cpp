#include "onmt/models/lexicon.h"

#include <algorithm>
#include <utility>

namespace onmt {
namespace {

constexpr int kLexiconRounds = 4;
constexpr std::size_t kMaxEntries = 1000;  // Translations kept for one source word.
constexpr TokenId kEmptyWord = kPad;       // IBM model 1's NULL word, part of every source.

// Each EM round takes one source word at a time, through all pairs that contain the word. That
// word's row of the translation table can then be dense, and nothing is hashed.
class LexiconLearner {
 public:
  LexiconLearner(std::span<const TokenPair> pairs, Index source_words, Index target_words)
      : pairs_(pairs),
        occurrences_(source_words),
        lexicon_(source_words),
        probabilities_(target_words),
        counts_(target_words) {
    for (std::int32_t i = 0; i < std::ssize(pairs); ++i) {
      occurrences_[kEmptyWord].push_back(i);
      for (const TokenId word : pairs[i].source) occurrences_[word].push_back(i);
      first_tokens_.push_back(std::ssize(totals_));
      totals_.insert(totals_.end(), pairs[i].target.size(), float(pairs[i].source.size() + 1));
    }
  }

  Lexicon run() {
    for (int round = 0; round < kLexiconRounds; ++round) {
      std::vector<float> next_totals(totals_.size(), 1e-9F);
      for (std::size_t word = 0; word < lexicon_.size(); ++word) {
        spread(lexicon_[word], 1);
        std::vector<LexiconEntry> entries = estimate(word, /*is_uniform=*/round == 0);
        spread(lexicon_[word], 0);
        spread(lexicon_[word] = std::move(entries), 1);
        for_each_token(word, [&](TokenId target, Index token) {
          next_totals[token] += probabilities_[target];
        });
        spread(lexicon_[word], 0);
      }
      totals_ = std::move(next_totals);
    }
    return std::move(lexicon_);
  }

 private:
  template <class Visit>
  void for_each_token(std::size_t word, const Visit& visit) const {
    for (const Index i : occurrences_[word]) {
      Index token = first_tokens_[i];
      for (const TokenId target : pairs_[i].target) visit(target, token++);
    }
  }

  void spread(const std::vector<LexiconEntry>& entries, float factor) {
    for (const LexiconEntry& entry : entries)
      probabilities_[entry.word] = factor * entry.probability;
  }

  std::vector<LexiconEntry> estimate(std::size_t word, bool is_uniform) {
    std::vector<LexiconEntry> entries;
    double sum = 0;
    for_each_token(word, [&](TokenId target, Index token) {
      const float share = (is_uniform ? 1 : probabilities_[target]) / totals_[token];
      if (share > 0 && counts_[target] == 0) entries.push_back({target, 0});
      counts_[target] += share;
      sum += share;
    });
    for (LexiconEntry& entry : entries)
      entry.probability = float(std::exchange(counts_[entry.word], 0) / sum);
    std::ranges::stable_sort(entries, std::greater(), &LexiconEntry::probability);
    return {entries.begin(), entries.begin() + Index(std::min(entries.size(), kMaxEntries))};
  }

  std::span<const TokenPair> pairs_;
  std::vector<std::vector<std::int32_t>> occurrences_;  // The pairs that have each source word.
  std::vector<Index> first_tokens_;                     // Each pair's start in totals_.
  std::vector<float> totals_;  // For each target token, its probability summed over source words.
  Lexicon lexicon_;
  std::vector<float> probabilities_;  // This and counts_: by target word, for one source word.
  std::vector<double> counts_;
};

}  // namespace

Lexicon learn_lexicon(std::span<const TokenPair> pairs, Index source_words, Index target_words) {
  return LexiconLearner(pairs, source_words, target_words).run();
}

}  // namespace onmt
