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

// The training pairs as an endless row of windows, each small enough to shuffle in memory.
//
// A corpus is read in passes, each a new order of its blocks of neighbouring pairs. A window takes
// the next stretch of every corpus. It is a function of its number and the seed, and reads no more
// of the files than its own blocks.
class Windows {
 public:
  Windows(const Corpora& corpora, const MixOptions& options, Index seed);

  // Together they hold as many pairs as the corpora do.
  Index per_epoch() const { return per_epoch_; }
  // Whether every window holds the same pairs: all of them.
  bool are_alike() const { return are_alike_; }
  Index min_pairs() const;
  // The pairs that an epoch takes from each corpus.
  const std::vector<Index>& quotas() const { return quotas_; }

  // In the order of the files, with their noise seeds.
  std::vector<TokenPair> operator[](Index window) const;

 private:
  struct Stretch {
    Index first;
    Index count;
  };

  // Where the pairs [from, to) of a corpus's endless order lie in its file.
  std::vector<Stretch> locate(Index corpus, Index from, Index to) const;

  const Corpora& corpora_;
  Index seed_;
  Index block_;
  Index per_epoch_;
  std::vector<Index> quotas_;
  bool are_alike_;
};

}  // namespace onmt
