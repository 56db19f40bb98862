#pragma once

#include <optional>

#include "onmt/data/batching.h"
#include "onmt/data/windows.h"
#include "onmt/text/subword_sampler.h"
#include "onmt/train/batches.h"

namespace onmt {

// With the seed, these decide which pairs each update gets.
struct FeedOptions {
  BatchOptions batching;
  MixOptions mixing;
  double subword_sampling = 0;
  Index curriculum = 0;

  void describe(OptionSet& v);
};

// A place in the training data.
struct DataPosition {
  Index epoch = 1;
  Index batches_done = 0;
  Index group = 0;  // The round size that this window was shuffled for.

  void describe(OptionSet& v);
};

// Hands out the batches of window after window, a round at a time.
//
// Every window makes the same number of batches, so that a schedule can count on it without reading
// the data. Where windows differ, a few batches are halved, or rarely joined, to meet that number.
class RoundCursor {
 public:
  RoundCursor(const Corpora& corpora, const FeedOptions& options, Index seed, Index round_size,
              const DataPosition& position);

  const DataPosition& position() const { return position_; }
  const Windows& windows() const { return windows_; }
  Index rounds_per_epoch() const { return ceil_div(batches_per_epoch_, round_size_); }
  Index rounds_left() const {
    return ceil_div(batches_per_epoch_ - position_.batches_done, round_size_);
  }

  // The last of an epoch may be short.
  Round next();
  void start_next_epoch();

  // The batches of the first window with the most padded tokens, or all if they are all there is.
  std::vector<Batch> largest_batches() const;
  bool has_fixed_lengths() const { return windows_.is_whole_corpus() && samplers_.empty(); }

 private:
  void plan_window();
  Batch resampled(std::span<const TokenPair> pairs) const;

  BatchOptions batching_;
  Index seed_;
  Index round_size_;
  Windows windows_;
  std::vector<SubwordSampler> samplers_;  // For source and target, or none.
  Index curriculum_;
  Index batches_per_window_;
  Index batches_per_epoch_;
  DataPosition position_;
  std::optional<BatchPlan> plan_;
};

}  // namespace onmt
