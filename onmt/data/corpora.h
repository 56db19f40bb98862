#pragma once

#include <deque>
#include <string>
#include <vector>

#include "onmt/data/dataset.h"

namespace onmt {

// The data sets of a training run. All are recoded to the same codecs, and only the first data
// set's validation pairs are used.
class Corpora {
 public:
  explicit Corpora(const std::vector<std::string>& names, Index small_bytes = Dataset::kSmallBytes);

  const std::deque<Dataset>& all() const { return datasets_; }
  const Dataset& first() const { return datasets_.front(); }
  Index train_size() const;
  // Equal for the same data sets in the same order.
  std::string fingerprint() const;
  void check_integrity(bool waits) const;

  // Applies Dataset's function of that name to every data set.
  bool can_recode(const BySide<Codec>& codecs) const;
  void recode(const BySide<Codec>& codecs);

  // About `count` pairs, spread evenly over the data.
  std::vector<TokenPair> sample(Index count) const;

 private:
  std::deque<Dataset> datasets_;
};

}  // namespace onmt
