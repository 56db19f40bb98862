// The checks that need whole pairs, and no tokens.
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

// Sets the pair's hashes, which are equal for texts that differ only in spaces and accents' form.
void hash_sides(SentencePair& pair);

// Takes hashed pairs.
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

// Counts the validation pairs that training has too.
class OverlapCheck {
 public:
  void add_valid(const SentencePair& pair);
  void add_train(const SentencePair& pair);
  void log() const;

 private:
  std::unordered_multimap<std::uint64_t, Index> unmet_;  // Their lines.
  std::set<Index> met_;
  Index valid_ = 0;
};

// Chooses the validation pairs by their source's hash: the same ones on every run, whatever the
// files' order, and with no copy of one left in training.
class HoldOut {
 public:
  // With size 0, a twentieth of the sentences, and at most 1,000.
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
