// Estimates the training time before training starts. On a CPU the estimate is good to a factor of
// about two. The speed of a GPU is assumed, not measured.
#pragma once

#include "onmt/data/corpora.h"
#include "onmt/train/train_options.h"

namespace onmt {

// Estimated from a sample of the pairs.
struct CorpusSize {
  explicit CorpusSize(const Corpora& data);

  Index pairs;
  double source_tokens = 0;
  double target_tokens = 0;
  double longer_side_tokens = 0;  // What -max_tokens counts.
  Index longest_target = 0;

  double updates_per_epoch(const Recipe& recipe, Index workers) const;
};

// The devices that a run will have.
struct Hardware {
  // On a CPU this times a matrix product for a few milliseconds.
  explicit Hardware(const DeviceOptions& device);

  bool is_gpu = false;
  Index workers = 1;
  double operations_per_second = 0;  // Of all workers together.
};

double seconds_per_epoch(const TrainOptions& options, const BySide<Codec>& codecs,
                         const CorpusSize& size, const Hardware& hardware);

}  // namespace onmt
