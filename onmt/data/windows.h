#pragma once

#include <vector>

#include "onmt/base/options.h"
#include "onmt/data/corpora.h"

namespace onmt {

struct MixOptions {
  std::vector<double> data_weights;
  Index shuffle_window = 250'000;

  void describe(OptionSet& v);
};

// Shuffle windows: the training pairs as an endless sequence of chunks, each small enough to
// shuffle in memory.
//
// Each pass over a corpus visits its blocks of consecutive pairs in a new random order. A window
// takes the next pairs of every corpus. A window depends only on its number and the seed, and reads
// only its own blocks from the files.
class Windows {
 public:
  Windows(const Corpora& corpora, const MixOptions& options, Index seed);

  // The number of windows in an epoch, which has as many pairs as the corpora together.
  Index per_epoch() const { return per_epoch_; }
  // Whether every window is the whole training data.
  bool is_whole_corpus() const { return are_alike_; }
  Index min_pairs() const;
  // The number of pairs that an epoch takes from each corpus.
  const std::vector<Index>& quotas() const { return quotas_; }

  // The window's pairs in file order, with their noise seeds set.
  std::vector<TokenPair> operator[](Index window) const;

 private:
  struct PairRange {
    Index first;
    Index count;
  };

  // Maps positions [from, to) of a corpus's endless shuffled order to ranges in its file.
  std::vector<PairRange> locate(Index corpus, Index from, Index to) const;

  const Corpora& corpora_;
  Index seed_;
  Index block_;
  Index per_epoch_;
  std::vector<Index> quotas_;
  bool are_alike_;
};

}  // namespace onmt
