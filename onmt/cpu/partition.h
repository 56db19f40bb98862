// How products are cut into blocks that fit the caches, and into tasks.
#pragma once

#include <algorithm>

#include "onmt/base/index.h"

namespace onmt::cpu {

// The kernels prefetch a little past the panel that they are reading.
inline constexpr Index kPrefetchPaddingBytes = 4096;

// Splits [0, extent) into the fewest pieces of at most `limit`, about equal, and each a multiple of
// `unit`.
class Partition {
 public:
  Partition(Index extent, Index limit, Index unit = 1)
      : extent_(extent), unit_(unit), count_(ceil_div(extent, round_up(limit, unit))) {}

  Index count() const { return count_; }
  Index begin(Index piece) const {
    return std::min(extent_, ceil_div(extent_, unit_) * piece / count_ * unit_);
  }
  Index size(Index piece) const { return begin(piece + 1) - begin(piece); }

 private:
  Index extent_;
  Index unit_;
  Index count_;
};

// Gives each thread several tasks, so that the threads finish together. `work` is in multiply-adds.
inline Index task_count(Index threads, Index work) {
  constexpr Index kMinTaskWork = 1 << 16;  // Less does not repay handing it to another thread.
  return threads == 1 ? 1 : std::clamp<Index>(work / kMinTaskWork, 1, 4 * threads);
}

}  // namespace onmt::cpu
