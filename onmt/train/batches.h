#pragma once

#include <span>
#include <vector>

#include "onmt/data/batching.h"
#include "onmt/models/translation_model.h"

namespace onmt {

using Batch = std::vector<TokenPair>;
// The batches of one update, of all workers.
using Round = std::vector<Batch>;

Batch batch_of(const Corpus& corpus, std::span<const Index> indices, std::uint64_t noise_seed = 0);

// The pairs, times the longest source and target together.
Index padded_tokens(std::span<const TokenPair> pairs);

// Into nearly equal parts of at most `limit` padded tokens, or of one pair. 0 sets no limit.
std::vector<std::span<const TokenPair>> split(const Batch& batch, Index limit);

// "17 3 99"
std::string line_numbers(std::span<const TokenPair> pairs);

// A place in the training data. The order is a function of the seed and of these numbers.
struct DataPosition {
  Index epoch = 1;
  Index batches_done = 0;
  Index group = 0;  // The round size that this epoch was shuffled for; 0 before it starts.

  void describe(OptionSet& v);
};

class RoundCursor {
 public:
  RoundCursor(const Corpus& corpus, const BatchOptions& options, Index seed, Index round_size,
              const DataPosition& position);

  const DataPosition& position() const { return position_; }
  Index rounds_per_epoch() const { return ceil_div(plan_.size(), round_size_); }
  Index rounds_left() const { return ceil_div(plan_.size() - position_.batches_done, round_size_); }

  // The last of an epoch may be short.
  Round next();
  void start_next_epoch();

 private:
  BatchPlan plan();

  const Corpus& corpus_;
  BatchOptions options_;
  Index seed_;
  Index round_size_;
  DataPosition position_;
  BatchPlan plan_;
};

}  // namespace onmt
