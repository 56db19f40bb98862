#pragma once

#include <span>
#include <vector>

#include "onmt/autograd/context.h"

namespace onmt {

// The keys and values of all that search has written. Each step adds its rows, and none ever moves:
// a beam is a list of them, so reordering beams copies only those lists. Rows that no beam lists
// any more are used again.
class KvCache {
 public:
  KvCache() = default;
  explicit KvCache(const std::vector<Index>& widths) : widths_(widths), layers_(widths.size()) {}

  // kNoRow starts an empty list.
  void reorder(std::span<const std::int32_t> parents);
  // Starts a step of the first `rows` beams. Returns their table, this step included.
  Ids extend(Context& ctx, Index rows);
  // Takes that step's rows of one layer, and returns all of them.
  Var append(Context& ctx, Index layer, Var keys_and_values);

 private:
  Floats rows_of(Index layer) const {
    return {layers_[layer].data<float>(), capacity_, widths_[layer]};
  }
  void make_room(Context& ctx, Index rows);

  std::vector<Index> widths_;
  Index capacity_ = 0;
  std::vector<Buffer> layers_;
  std::vector<std::int32_t> free_rows_;
  Ids step_rows_;

  std::vector<std::int32_t> table_;  // [beams, longest_], with kNoRow after each list.
  Index longest_ = 0;
  std::vector<Index> lengths_;
};

}  // namespace onmt
