// Filters and checks that run on raw sentence pairs, before tokenization.
#pragma once

#include <cstdint>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "onmt/base/options.h"
#include "onmt/preprocess/corpus_report.h"

namespace onmt {

struct FilterOptions {
  bool filter_duplicates = false;
  bool filter_untranslated = false;
  double max_length_ratio = 0;
  bool check_plength = false;

  void describe(OptionSet& v);
};

// Sets the pair's hashes from its normalised text.
void hash_sides(SentencePair& pair);

// Drops duplicate and untranslated pairs. The pairs must have been through hash_sides().
class PairFilter {
 public:
  PairFilter(const FilterOptions& options, CorpusReport& report)
      : options_(options), report_(report) {}

  bool accepts(const SentencePair& pair);

 private:
  FilterOptions options_;
  CorpusReport& report_;
  std::unordered_set<std::uint64_t> seen_;
};

// Counts the validation pairs that are also in the training data.
class OverlapCheck {
 public:
  void add_valid(const SentencePair& pair);
  void add_train(const SentencePair& pair);
  void log() const;

 private:
  std::unordered_multimap<std::uint64_t, Index> not_in_train_;  // From a pair's hash to its line.
  std::set<Index> in_train_;
  Index valid_ = 0;
};

// Holds out the pairs with the lowest source hashes for validation. The choice is the same on every
// run and for any order of the files, and no copy of a held-out source stays in training.
class HoldOut {
 public:
  // Size 0 holds out 5% of the sentences, and at most 1,000.
  explicit HoldOut(Index size) : size_(size) {}

  void consider(const SentencePair& pair);
  void choose();
  bool holds(const SentencePair& pair) const { return pair.hashes[kSource] <= highest_; }
  // True once for each chosen sentence.
  bool claim(const SentencePair& pair) { return lowest_.erase(pair.hashes[kSource]) > 0; }

 private:
  Index size_;
  std::set<std::uint64_t> lowest_;
  std::uint64_t highest_ = 0;
};

}  // namespace onmt
