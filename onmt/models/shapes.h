// Turns a model's options into the sizes and settings that its layers are built with.
#pragma once

#include "onmt/layers/transformer_layer.h"
#include "onmt/models/training_traits.h"
#include "onmt/text/codec.h"

namespace onmt {

RnnShape rnn_shape(const Architecture& a, const TrainingTraits& traits, Index layers,
                   Index input_size);
TransformerShape transformer_shape(const Architecture& a, const TrainingTraits& traits,
                                   Index layers, Index input_size);

// `sizes` are the feature embedding sizes that the user gave, if any.
std::vector<Embedding::Feature> feature_shapes(const Codec& codec, const Architecture& a,
                                               const std::vector<Index>& sizes);

}  // namespace onmt
