#pragma once

#include <span>
#include <vector>

#include "onmt/layers/sequences.h"
#include "onmt/ops/recurrent.h"

namespace onmt {

class RnnStack;

// The layout of the source tokens and then, in a pyramidal encoder, that of each shorter level.
using PyramidLevels = std::vector<Sequences>;

struct Encoded {
  Var outputs;                         // Rows of the last level; in a tagger, of the first level.
  std::vector<RnnState> final_states;  // Per recurrent layer, for a decoder: [sentences, hidden]
};

// Turns a batch's input vectors into an output for each token. Recurrent or a Transformer.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual PyramidLevels prepare(Context& ctx, std::span<const SentenceInfo> sentences) const = 0;
  // Nothing may read x afterwards.
  virtual Encoded operator()(Context& ctx, Var x, const PyramidLevels& levels) const = 0;

  // Sets the range of the embeddings' initial values, if this encoder needs another than Glorot's.
  virtual void suggest_range(const Parameter& /*embedding*/) const {}
  // A Transformer's output comes from a norm, and gets no more dropout.
  virtual bool wants_output_dropout() const { return true; }
  // The stack of a unidirectional recurrent encoder, for truncated backpropagation. Otherwise null.
  virtual const RnnStack* forward_only() const { return nullptr; }
};

}  // namespace onmt
