#include "onmt/tensor/layout.h"

#include <algorithm>

#include "onmt/base/error.h"

namespace onmt {

Layout Layout::packed(std::span<const Index> lengths) {
  require(std::ranges::is_sorted(lengths, std::greater()), "lengths must descend");
  Layout layout;
  for (Index width = std::ssize(lengths); width > 0; --width)
    while (layout.steps() < lengths[width - 1]) layout.offsets_.push_back(layout.rows() + width);
  return layout;
}

Layout Layout::rectangular(Index slots, Index steps) {
  Layout layout;
  while (layout.steps() < steps) layout.offsets_.push_back(layout.rows() + slots);
  return layout;
}

Layout Layout::piece(Index first_step, Index count) const {
  Layout layout;
  for (Index t = first_step; t < first_step + count; ++t)
    layout.offsets_.push_back(layout.rows() + width(t));
  return layout;
}

}  // namespace onmt
