#pragma once

#include <span>
#include <vector>

#include "onmt/autograd/context.h"

namespace onmt {

// The keys and values of all that search has written. Each step appends its rows, and none ever
// moves: a beam is a list of them, so reordering beams copies only those lists.
class AttentionCache {
 public:
  AttentionCache() = default;
  // Its memory comes from `home`, at the first step.
  AttentionCache(Context& home, Index layers, Index width)
      : home_(&home), width_(width), layers_(layers) {}

  // Of all steps and beams together. Past that, it doubles.
  void expect_rows(Index rows) { capacity_ = rows; }

  void reorder(std::span<const std::int32_t> parents);
  // Starts a step of the first `rows` beams. Returns their table, this step included.
  Ids extend(Context& ctx, Index rows);
  // Takes that step's rows of one layer, and returns all of them.
  Var append(Context& ctx, Index layer, Var keys_and_values);

 private:
  Context* home_ = nullptr;
  Index width_ = 0;
  std::vector<Tensor> layers_;
  Index capacity_ = 0;
  Index used_ = 0;
  Index steps_ = 0;
  std::vector<std::int32_t> table_;  // [beams, steps]
};

}  // namespace onmt
