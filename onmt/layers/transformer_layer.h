// One layer of a Transformer (Vaswani et al., 2017): self-attention, attention to the source if it
// has one, and a feed-forward network.
#pragma once

#include <optional>
#include <string>

#include "onmt/layers/decoder_state.h"
#include "onmt/layers/linear.h"
#include "onmt/layers/norm.h"

namespace onmt {

struct FeedForwardSpec {
  Index size = 2048;
  Activation::Function activation = Activation::Function::relu;
  bool is_gated = false;

  bool operator==(const FeedForwardSpec&) const = default;
};

// A Transformer variant. It is stored with the model, and files that lack a field get its default.
struct TransformerSpec {
  Index heads = 8;
  Index head_size = 0;  // 0: the heads share the model's width equally.
  NormSpec norm;
  FeedForwardSpec ffn;
  PositionSpec positions;
  LinearSpec linear;
  double embedding_scale = 0;  // 0: the square root of the embeddings' size.
  double score_scale = 0;      // 0: 1 / sqrt(head size).
  double output_scale = 1;     // Multiplies a decoder's output, before the output layer.

  bool operator==(const TransformerSpec&) const = default;
};

// One stack: its variant, its sizes, and how it is trained.
struct TransformerShape : TransformerSpec {
  Index layers;
  Index input_size;
  Index size;
  double dropout;
  double attention_dropout;
  double activation_dropout;
  bool recomputes;
  bool has_ssru = false;    // In a decoder, in place of self-attention.
  bool keeps_fp32 = false;  // For a stack with sublayers or readers that have no bf16 form.

  Index attention_size() const { return head_size > 0 ? heads * head_size : size; }
  // Whether the layers keep their activations in bf16 on that back end.
  bool is_bf16_on(const Backend& backend) const;
};

class TransformerLayer {
 public:
  // What a layer sees besides its input. The tables of rows are those of MultiHeadAttention.
  struct View {
    Ids noise_keys;
    PositionInput positions;
    Ids query_rows;
    Ids key_rows;
    Var score_bias;
    KvCache* cache = nullptr;  // Only in search. key_rows then lists rows of the cache.
    Lookup parents{};       // Optional: the first head reads this row for each token, and no other.
    Floats previous_cells;  // These two are an SSRU's state in search.
    Floats cells;

    Var memory;  // The source's keys and values, from project_memory().
    Ids rows_by_source;
    Ids memory_table;
    Floats memory_weights;  // Optional: receives the weights of the attention to the source.
  };

  // A decoder's layer is causal, and declares its slots in `state`. An encoder's gets null.
  TransformerLayer(ParameterStore& store, const std::string& name, const TransformerShape& shape,
                   StateLayout* state, bool has_source);

  const Parameter& first_parameter() const {
    return ssru_ ? ssru_->gates.weight() : self_->input.weight();
  }
  RowSlot cell_slot() const { return cell_slot_; }
  SourceSlot memory_slot() const { return memory_slot_; }
  // x, in the type that the layer's products take.
  Var as_input(Context& ctx, Var x) const;
  // `encoded` comes from as_input().
  Var project_memory(Context& ctx, Var encoded) const { return (*memory_)(ctx, encoded); }
  // Nothing may read x afterwards.
  Var operator()(Context& ctx, Var x, const Positions& positions, const View& view) const;

 private:
  // The parameters of x + dropout(output(f(input(x)))), and of the norm before or after it.
  struct Sublayer {
    Linear input;
    Linear output;
    Norm norm;
    DropoutSite inner_dropout;
    DropoutSite dropout;

    Sublayer(ParameterStore& store, const std::string& name, const TransformerShape& shape,
             Index inner_inputs, Index inner_outputs, double inner_rate, Index input_parts = 1);
  };

  // x + dropout(SSRU(x)), which has no output projection.
  struct SsruSublayer {
    Linear gates;
    Norm norm;
    DropoutSite dropout;
  };

  static std::optional<Sublayer> declare_self_attention(ParameterStore& store,
                                                        const std::string& name,
                                                        const TransformerShape& shape);
  static std::optional<SsruSublayer> declare_ssru(ParameterStore& store, const std::string& name,
                                                  const TransformerShape& shape);

  // `body` computes f(input(x)) from x, which is normalised first in a pre-norm layer.
  Var residual(Context& ctx, const Sublayer& sublayer, Var x, Ids noise_keys,
               FunctionRef<Var(Var)> body) const;
  Var self_attention(Context& ctx, Var x, const Positions& positions, const View& view) const;
  Var recur(Context& ctx, Var x, const View& view) const;
  Var source_attention(Context& ctx, Var x, const View& view) const;
  Var feed_forward(Context& ctx, Var x, Ids noise_keys) const;

  TransformerShape shape_;
  bool is_causal_;
  bool is_bf16_;
  std::optional<Sublayer> self_;
  std::optional<SsruSublayer> ssru_;
  Sublayer feed_forward_;
  std::optional<Linear> gate_;
  std::optional<Sublayer> source_;
  std::optional<Linear> memory_;
  StepSlot cache_slot_{};
  RowSlot cell_slot_{};
  SourceSlot memory_slot_{};
};

}  // namespace onmt
