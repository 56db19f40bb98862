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
          .top_is_residual = !a.translates(),
          .linear_skips = a.linear_skips};
}

TransformerShape transformer_shape(const Architecture& a, const TrainingTraits& traits,
                                   Index layers, Index input_size) {
  return {a.transformer,
          layers,
          input_size,
          a.rnn_size,
          traits.dropout,
          traits.attention_dropout,
          traits.activation_dropout,
          traits.recompute,
          /*has_ssru=*/false,
          /*keeps_fp32=*/a.model_type == ModelType::lisa};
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

}  // namespace onmt
