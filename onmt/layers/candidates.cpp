#include "onmt/layers/candidates.h"

#include <algorithm>
#include <cmath>

namespace onmt {

Candidates Candidates::draw(std::span<const std::int32_t> needed, Index vocabulary, Index wanted,
                            Random random) {
  const Index others = vocabulary - std::ssize(needed);
  const Index total = std::min(count_for(std::ssize(needed), wanted), vocabulary);
  Candidates drawn;
  const auto add = [&](Index id, Index count) {
    drawn.ids.push_back(std::int32_t(id));
    drawn.counts.push_back(count);
  };

  // The ranges number only the words that are not needed. Each needed word shifts later ids by one.
  Index passed = 0;
  for (Index start = 0, left = total - std::ssize(needed); left > 0; --left) {
    const double growth = std::pow(double(others + 1) / double(start + 1), 1 / double(left));
    const Index length = left == 1
                             ? others - start
                             : std::clamp<Index>(std::llround(double(start + 1) * (growth - 1)), 1,
                                                 others - start - (left - 1));
    const Index other = start + random.below(length);
    for (; passed < std::ssize(needed) && needed[passed] <= other + passed; ++passed)
      add(needed[passed], 1);
    add(other + passed, length);
    start += length;
  }
  for (const std::int32_t id : needed.subspan(passed)) add(id, 1);
  return drawn;
}

}  // namespace onmt
