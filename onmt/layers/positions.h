#pragma once

#include <string>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/embed.h"

namespace onmt {

struct PositionInput {
  Ids steps;       // For each row, its row of waves.
  Tensor sin_cos;  // Sines and cosines in turn, of position / 10000^(2i / size).
  Lookup learned{};
};

// How a Transformer knows where its tokens stand: by a vector added to each, which is computed or
// learned, or by turning the queries and keys of its self-attention.
class Positions {
 public:
  enum class Kind { sinusoidal, learned, rotary, none };

  // Learned positions past `most` share the last one's vector.
  Positions(ParameterStore& store, const std::string& name, Kind kind, Index size, Index heads,
            Index most);

  PositionInput prepare(Context& ctx, const Layout& layout) const;
  // In search, each row has a position of its own.
  PositionInput prepare(Context& ctx, std::vector<std::int32_t> positions) const;

  // Each changes its Var in place, if this kind asks for that.
  void add_to(Context& ctx, Var x, const PositionInput& input) const;
  void apply_rotary(Context& ctx, Var queries_and_keys, const PositionInput& input) const;

 private:
  Kind kind_;
  Index wave_size_;
  const Parameter* table_ = nullptr;
};

}  // namespace onmt
