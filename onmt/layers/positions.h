#pragma once

#include <string>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/embed.h"

namespace onmt {

struct PositionSpec {
  enum class Kind {
    sinusoidal,  // Sines and cosines alternate (Vaswani et al., 2017).
    learned,
    rotary,
    none,
    sinusoidal_marian,   // All the sines, and then all the cosines.
    sinusoidal_fairseq,  // The same order, with periods that end at exactly 10000.
    score_bias,          // T5's learned bias for each bucket of distances (Raffel et al., 2020).
  };

  Kind kind = Kind::sinusoidal;
  Index max_positions = 512;  // If learned. Later positions share the last one's vector.
  Index offset = 0;           // The first token's position.
  Index buckets = 32;
  Index max_distance = 128;  // Farther keys share the last bucket.

  bool operator==(const PositionSpec&) const = default;
};

// One element of a position's sinusoids, which are `size` wide.
float sinusoid(PositionSpec::Kind kind, Index position, Index col, Index size);

// What Positions needs of a batch, on the device.
struct PositionInput {
  Ids steps;         // For each token, its row of sin_cos.
  Floats sin_cos;    // A row of sines and cosines for each position.
  Lookup learned{};  // Each token's position, or for a score bias each distance's bucket.
};

// Tells a Transformer where its tokens stand: by a vector that is added to each token, by rotating
// the queries and keys of self-attention, or by a bias on its scores.
class Positions {
 public:
  struct Sizes {
    Index model;
    Index heads;
    Index head;
  };

  Positions(ParameterStore& store, const std::string& name, const PositionSpec& spec,
            const Sizes& sizes, bool is_causal);

  PositionInput prepare(Context& ctx, const Layout& layout) const;
  // In search, each row has a position of its own.
  PositionInput prepare(Context& ctx, std::vector<std::int32_t> positions) const;

  // Each function does nothing for other kinds of positions. The first two work in place.
  void add_to(Context& ctx, Var x, const PositionInput& input) const;
  void apply_rotary(Context& ctx, Var queries_and_keys, const PositionInput& input) const;
  Var score_bias(Context& ctx, const PositionInput& input) const;

 private:
  PositionSpec spec_;
  Index sin_cos_size_;
  const Parameter* table_ = nullptr;
  std::vector<std::int32_t> buckets_;  // For each distance from -max_distance to max_distance.
};

}  // namespace onmt
