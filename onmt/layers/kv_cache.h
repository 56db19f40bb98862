#pragma once

#include <optional>
#include <span>
#include <vector>

#include "onmt/layers/row_store.h"

namespace onmt {

// Self-attention's keys and values for all decoded steps. Each step adds rows, and no row ever
// moves: a beam is a list of row numbers, so reordering beams copies only those lists. Rows that no
// beam lists any more are reused.
class KvCache {
 public:
  KvCache() = default;
  KvCache(const std::vector<Index>& widths, DType type) : layers_(widths, type) {}

  // Beam r takes the list of beam parents[r]. kNoRow starts an empty list.
  void reorder(std::span<const std::int32_t> parents);
  // Starts a step for `rows` beams. Returns each beam's list of rows, including the new row.
  Ids extend(Context& ctx, Index rows);
  // Stores one layer's keys and values for the current step, and returns that layer's whole cache.
  Var append(Context& ctx, Index layer, Var keys_and_values);
  // For a kernel that stores them itself.
  Tensor operator[](Index layer) const { return layers_[layer]; }

 private:
  struct Growth {
    Index capacity;
    Ids kept;
  };

  // Says how the cache must grow to have those rows, if it must.
  std::optional<Growth> find_free_rows(Context& ctx, Index rows);

  RowStore layers_;
  std::vector<std::int32_t> free_rows_;
  Ids step_rows_;

  std::vector<std::int32_t> table_;  // [beams, longest_], with kNoRow after each list.
  Index longest_ = 0;
  std::vector<Index> lengths_;
};

}  // namespace onmt
