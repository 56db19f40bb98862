#pragma once

#include <deque>
#include <string>
#include <vector>

#include "onmt/data/dataset.h"

namespace onmt {

// The data sets of a run. All give their pairs in the same codecs, and the first one's validation
// pairs count.
class Corpora {
 public:
  explicit Corpora(const std::vector<std::string>& names, Index small_bytes = Dataset::kSmallBytes);

  const std::deque<Dataset>& all() const { return datasets_; }
  const Dataset& first() const { return datasets_.front(); }
  Index train_size() const;
  // Equal for the same data sets in the same order.
  std::string fingerprint() const;
  void check_integrity(bool waits) const;

  // As in Dataset.
  bool can_recode(const BySide<Codec>& codecs) const;
  void recode(const BySide<Codec>& codecs);

  // Pairs from all over the data, about that many.
  std::vector<TokenPair> sample(Index count) const;

 private:
  std::deque<Dataset> datasets_;
};

}  // namespace onmt
