#pragma once

#include <optional>

#include "onmt/data/batching.h"
#include "onmt/data/windows.h"
#include "onmt/text/augmentation.h"
#include "onmt/text/subword_sampler.h"
#include "onmt/train/batches.h"

namespace onmt {

// These options and the seed decide which pairs each update gets.
struct LoaderOptions {
  BatchOptions batching;
  MixOptions mixing;
  double subword_sampling = 0;
  std::vector<std::string> augment;
  Index curriculum = 0;
  Index bidirectional_epochs = 0;

  bool asks_to_augment() const { return !augment.empty() && augment[0] != "none"; }
  void describe(OptionSet& v);
};

bool can_augment(const Dataset& data);
// Whether a pair makes sense with its sides swapped.
bool can_reverse(const BySide<Codec>& codecs);

// A place in the training data.
struct DataPosition {
  Index epoch = 1;
  Index batches_done = 0;
  Index group = 0;  // The batches per update for which the current window was shuffled.
};

// The data loader: yields the batches of one update at a time. It reads the corpus in windows,
// which are parts small enough to be shuffled and batched in memory.
//
// Every window makes the same number of batches, so that the learning rate schedule knows an
// epoch's length without reading the data. A few batches are halved or joined to meet that number.
class BatchCursor {
 public:
  BatchCursor(const Corpora& corpora, const LoaderOptions& options, Index seed,
              Index batches_per_update, const DataPosition& position);

  const DataPosition& position() const { return position_; }
  const Windows& windows() const { return windows_; }
  Index updates_per_epoch() const { return ceil_div(batches_per_epoch_, batches_per_update_); }
  Index updates_left() const {
    return ceil_div(batches_per_epoch_ - position_.batches_done, batches_per_update_);
  }

  // An epoch's last update may have fewer batches.
  GlobalBatch next();
  void start_next_epoch();

  // For the memory plan: the first window's largest batches, or all batches if lengths are fixed.
  std::vector<Batch> largest_batches() const;
  bool has_fixed_lengths() const {
    return windows_.is_whole_corpus() && samplers_.empty() && !augmentation_ &&
           bidirectional_epochs_ == 0;
  }

 private:
  void plan_window();
  void augment(TokenPair& pair) const;
  void maybe_reverse(TokenPair& pair) const;
  Batch resampled(std::span<const TokenPair> pairs) const;

  BatchOptions batching_;
  Index seed_;
  Index batches_per_update_;
  Windows windows_;
  std::vector<SubwordSampler> samplers_;  // For source and target, or none.
  BySide<Codec> codecs_;
  std::optional<Augmentation> augmentation_;
  Index curriculum_;
  Index bidirectional_epochs_;
  Index batches_per_window_;
  Index batches_per_epoch_;
  DataPosition position_;
  std::optional<BatchPlan> plan_;
};

}  // namespace onmt
