#pragma once

#include <span>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/base/options.h"
#include "onmt/data/corpus.h"

namespace onmt {

struct BatchOptions {
  Index max_batch_size = 160;
  Index max_tokens = 1800;

  void describe(OptionSet& v);
};

// One pass over a corpus, in batches of pairs of like length. Within a batch, pairs ascend by
// target length, then by source length.
class BatchPlan {
 public:
  // A function of its arguments alone, so a resumed run needs only its position. The number of
  // batches depends on neither seed nor epoch. Each `group` batches in a row are of like length,
  // so that workers who take one each finish together.
  static BatchPlan shuffled(const Corpus& corpus, const BatchOptions& options, Index seed,
                            Index epoch, Index group = 1);
  // Shortest first.
  static BatchPlan in_order(const Corpus& corpus, const BatchOptions& options);

  Index size() const { return std::ssize(batches_); }
  // Indices into the corpus.
  std::span<const Index> operator[](Index batch) const {
    return std::span(pairs_).subspan(batches_[batch].start, batches_[batch].size);
  }

 private:
  struct Batch {
    Index start;
    Index size;
  };

  BatchPlan(const Corpus& corpus, const BatchOptions& options, std::vector<Index> pairs);

  std::vector<Index> pairs_;
  std::vector<Batch> batches_;
};

}  // namespace onmt
