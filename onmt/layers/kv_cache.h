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
  KvCache(Index layers, Index width) : width_(width), layers_(layers) {}

  bool has_layers() const { return !layers_.empty(); }

  // kNoRow starts an empty list.
  void reorder(std::span<const std::int32_t> parents);
  // Starts a step of the first `rows` beams. Returns their table, this step included.
  Ids extend(Context& ctx, Index rows);
  // Takes that step's rows of one layer, and returns all of them.
  Var append(Context& ctx, Index layer, Var keys_and_values);

 private:
  Tensor rows_of(const Buffer& layer) const { return {layer.data<float>(), capacity_, width_}; }
  void make_room(Context& ctx, Index rows);

  Index width_ = 0;
  Index capacity_ = 0;
  std::vector<Buffer> layers_;
  std::vector<std::int32_t> free_rows_;
  Ids step_rows_;

  std::vector<std::int32_t> table_;  // [beams, longest_], with kNoRow after each list.
  Index longest_ = 0;
  std::vector<Index> lengths_;
};

}  // namespace onmt
