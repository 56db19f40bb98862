#include "onmt/models/shapes.h"

#include <cmath>

namespace onmt {

RnnShape rnn_shape(const Architecture& a, const TrainingTraits& traits, Index layers,
                   Index input_size) {
  return {.cell = a.rnn_type,
          .layers = layers,
          .input_size = input_size,
          .hidden_size = a.rnn_size,
          .dropout = traits.dropout,
          .is_variational = traits.is_variational(),
          .gradient_clip = traits.rnn_grad_clip,
          .recomputes = traits.recompute,
          .residual = a.residual,
          .top_is_residual = !a.translates()};
}

TransformerShape transformer_shape(const Architecture& a, const TrainingTraits& traits,
                                   Index layers, Index input_size) {
  return {.layers = layers,
          .input_size = input_size,
          .size = a.rnn_size,
          .heads = a.heads,
          .feed_forward_size = a.transformer_ff,
          .activation = a.activation,
          .is_pre_norm = a.norm_position == Architecture::NormPosition::pre,
          .positions = a.position_encoding,
          .max_positions = a.max_pos,
          .dropout = traits.dropout,
          .attention_dropout = traits.attention_dropout,
          .activation_dropout = traits.activation_dropout,
          .recomputes = traits.recompute};
}

std::vector<Embedding::Feature> feature_shapes(const Codec& codec, const Architecture& a,
                                               const std::vector<Index>& sizes) {
  if (sizes.size() > codec.features().size())
    throw InputError(
        "{} sizes of feature embeddings are given, and the data has {} features. Give fewer.",
        sizes.size(), codec.features().size());
  std::vector<Embedding::Feature> features;
  for (const Vocabulary& values : codec.features()) {
    const Index size = a.feat_merge == Embedding::Merge::sum ? a.feat_vec_size
                       : features.size() < sizes.size()
                           ? sizes[features.size()]
                           : Index(std::pow(double(values.size()), a.feat_vec_exponent));
    features.push_back({values.size(), size});
  }
  return features;
}

void suggest_transformer_range(const Parameter& embedding) {
  embedding.suggest_range(std::sqrt(3 / float(embedding.cols())));
}

}  // namespace onmt
