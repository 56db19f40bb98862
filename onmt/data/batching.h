#pragma once

#include <span>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/base/options.h"
#include "onmt/base/random.h"
#include "onmt/data/corpus.h"

namespace onmt {

struct BatchOptions {
  Index max_batch_size = 160;
  Index max_tokens = 1800;

  void describe(OptionSet& v);
};

// Groups sentence pairs into batches of similar length. Within a batch, pairs are sorted by target
// length, then by source length.
class BatchPlan {
 public:
  struct Order {
    Index count = 0;  // If above 0, batches are split or merged until there are this many.
    // After the first `lead` batches, each run of `group` batches has similar lengths, so that the
    // workers, which take one batch each, finish together.
    Index group = 1;
    Index lead = 0;
    bool is_shortest_first = false;
  };

  // Deterministic, so a resumed run needs only its position. The number of batches does not depend
  // on `random`.
  static BatchPlan shuffled(std::vector<TokenPair> pairs, const BatchOptions& options,
                            Random random, const Order& order);
  // Shortest first.
  static BatchPlan in_order(std::vector<TokenPair> pairs, const BatchOptions& options) {
    return {std::move(pairs), options};
  }
  static BatchPlan in_order(const Corpus& corpus, const BatchOptions& options) {
    return {corpus.pairs(0, corpus.size()), options};
  }

  Index size() const { return std::ssize(batches_); }
  std::span<const TokenPair> operator[](Index batch) const {
    return std::span(pairs_).subspan(batches_[batch].start, batches_[batch].size);
  }

 private:
  struct Batch {
    Index start;
    Index size;
  };

  BatchPlan(std::vector<TokenPair> pairs, const BatchOptions& options);

  void make_count(Index count);

  std::vector<TokenPair> pairs_;
  std::vector<Batch> batches_;
};

}  // namespace onmt
