// How products are cut into blocks that fit the caches, and into tasks.
#pragma once

#include <algorithm>

#include "onmt/base/index.h"

namespace onmt::cpu {

// The kernels prefetch a little past the panel that they are reading.
inline constexpr Index kOverhangBytes = 4096;

// [0, extent) in the fewest pieces of at most `limit`, about equal, and each a multiple of `unit`.
class Cut {
 public:
  Cut(Index extent, Index limit, Index unit = 1)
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

// Several tasks a thread, so that they finish together. `work` is in multiply-adds.
inline Index task_count(Index threads, Index work) {
  constexpr Index kMinTaskWork = 1 << 16;  // Less does not repay handing it to another thread.
  return threads == 1 ? 1 : std::clamp<Index>(work / kMinTaskWork, 1, 4 * threads);
}

}  // namespace onmt::cpu
