#pragma once

#include <string>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/transformer.h"

namespace onmt {

struct NormSpec {
  enum class Kind { layer, rms };
  enum class Position { pre, post };  // On a sublayer's input, or on its sum with the residual.

  Kind kind = Kind::layer;
  double epsilon = 1e-6;
  Position position = Position::pre;
  bool on_embeddings = false;

  bool operator==(const NormSpec&) const = default;
};

// Layer normalisation, or RMSNorm, which has no bias.
class Norm {
 public:
  Norm(ParameterStore& store, const std::string& name, Index size, const NormSpec& spec)
      : epsilon_(float(spec.epsilon)),
        is_rms_(spec.kind == NormSpec::Kind::rms),
        gain_(store.gain(name + ".gain", size)),
        bias_(is_rms_ ? nullptr : &store.bias(name + ".bias", size)) {}

  Var operator()(Context& ctx, Var x, NormOutput output = NormOutput::fp32) const {
    return layer_norm(ctx, x, gain_, bias_, epsilon_, is_rms_, output);
  }

 private:
  float epsilon_;
  bool is_rms_;
  const Parameter& gain_;
  const Parameter* bias_;
};

}  // namespace onmt
