// One layer of a Transformer (Vaswani et al., 2017): self-attention, attention to the source if it
// has one, and a feed-forward network.
#pragma once

#include <optional>
#include <string>

#include "onmt/layers/kv_cache.h"
#include "onmt/layers/positions.h"
#include "onmt/ops/transformer.h"

namespace onmt {

struct TransformerShape {
  Index layers;
  Index input_size;
  Index size;
  Index heads;
  Index feed_forward_size;
  Activation::Function activation;
  bool is_pre_norm;
  Positions::Kind positions;
  Index max_positions;
  double dropout;
  double attention_dropout;
  double activation_dropout;
  bool recomputes;
};

class Linear {
 public:
  Linear(ParameterStore& store, const std::string& name, Index outputs, Index inputs)
      : weight_(store.weight(name + ".weight", outputs, inputs)),
        bias_(store.bias(name + ".bias", outputs)) {}

  const Parameter& weight() const { return weight_; }
  Var operator()(Context& ctx, Var x) const {
    return into(ctx, ctx.make(x.rows(), weight_.rows()), x);
  }
  Var into(Context& ctx, Var out, Var x) const;

  // For inference, where what follows the product can be part of it.
  Var rectified(Context& ctx, Var x) const;
  void add_to(Context& ctx, Var sum, Var x) const;

 private:
  const Parameter& weight_;
  const Parameter& bias_;
};

class Norm {
 public:
  Norm(ParameterStore& store, const std::string& name, Index size)
      : gain_(store.gain(name + ".gain", size)), bias_(store.bias(name + ".bias", size)) {}

  Var operator()(Context& ctx, Var x) const { return layer_norm(ctx, x, gain_, bias_); }

 private:
  const Parameter& gain_;
  const Parameter& bias_;
};

class TransformerLayer {
 public:
  // What a layer sees besides its input. The tables are those of MultiHeadAttention.
  struct View {
    Ids noise_keys;
    PositionInput positions;
    Ids query_rows;
    Ids key_rows;
    bool is_causal = false;
    KvCache* cache = nullptr;  // In search; key_rows are then its rows.

    Var memory;  // From remember().
    Ids rows_by_source;
    Ids memory_table;
    Tensor memory_weights;  // Optional: filled.
  };

  TransformerLayer(ParameterStore& store, const std::string& stack, Index number,
                   const TransformerShape& shape, bool has_source);

  const Parameter& first_parameter() const { return self_.input.weight(); }

  // The keys and values of the encoder's outputs.
  Var project_memory(Context& ctx, Var encoded) const { return (*memory_)(ctx, encoded); }

  // In inference, x is overwritten.
  Var operator()(Context& ctx, Var x, const Positions& positions, const View& view) const;

 private:
  // x + dropout(output(f(input(x)))), normalised before or after.
  struct Sublayer {
    Linear input;
    Linear output;
    Norm norm;
    DropoutSite inner_dropout;
    DropoutSite dropout;

    Sublayer(ParameterStore& store, const std::string& name, const TransformerShape& shape,
             Index inner_inputs, Index inner_outputs, double inner_rate);
  };

  // `body` takes what the sublayer's input projection should.
  Var residual(Context& ctx, const Sublayer& sublayer, Var x, Ids noise_keys,
               FunctionRef<Var(Var)> body) const;

  Index number_;
  TransformerShape shape_;
  Sublayer self_;
  std::optional<Sublayer> source_;
  std::optional<Linear> memory_;
  Sublayer feed_forward_;
};

}  // namespace onmt
