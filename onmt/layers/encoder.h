#pragma once

#include <span>
#include <vector>

#include "onmt/layers/sequences.h"
#include "onmt/ops/recurrent.h"

namespace onmt {

class RnnStack;

// The source's arrangement, and then that of each shorter level of a pyramid.
using Levels = std::vector<Sequences>;

struct Encoded {
  Var outputs;                         // In the rows of the last level; for a tagger, of the first.
  std::vector<RnnState> final_states;  // Per recurrent layer, for a decoder: [sentences, hidden]
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual Levels prepare(Context& ctx, std::span<const Extent> sentences) const = 0;
  // Nothing may read x afterwards.
  virtual Encoded operator()(Context& ctx, Var x, const Levels& levels) const = 0;

  // Sets the range of the embeddings' initial values, if this encoder needs another than Glorot's.
  virtual void suggest_range(const Parameter& /*embedding*/) const {}
  // A Transformer's output comes from a norm, and gets no more dropout.
  virtual bool wants_output_dropout() const { return true; }
  // Its stack, if it is one that reads forward only, and so can take a sequence in pieces.
  virtual const RnnStack* forward_only() const { return nullptr; }
};

}  // namespace onmt
