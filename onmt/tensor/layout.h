#pragma once

#include <span>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

// Where the tokens of a batch of sequences lie among a matrix's rows: step by step, and within a
// step by slot. The longest sequence has slot 0, so those still running are always the first slots
// and a recurrence just narrows as it goes.
class Layout {
 public:
  // No padding. `lengths` descend.
  static Layout packed(std::span<const Index> lengths);
  // Every step has all slots, for devices that want few distinct shapes.
  static Layout rectangular(Index slots, Index steps);

  // The layout of `count` steps from `first_step` on.
  Layout piece(Index first_step, Index count) const;

  Index steps() const { return std::ssize(offsets_) - 1; }
  Index rows() const { return offsets_.back(); }
  Index slots() const { return steps() > 0 ? width(0) : 0; }
  bool is_rectangular() const { return rows() == slots() * steps(); }

  Index offset(Index step) const { return offsets_[step]; }
  Index width(Index step) const { return offsets_[step + 1] - offsets_[step]; }
  Index row(Index slot, Index step) const { return offsets_[step] + slot; }

  // The rows of one step.
  template <class Rows>
  Rows at(const Rows& rows, Index step) const {
    return rows.slice(offset(step), width(step));
  }

 private:
  std::vector<Index> offsets_ = {0};
};

}  // namespace onmt
