// Fine-tuning on data whose words are not all the model's.
#pragma once

#include "onmt/io/archive.h"
#include "onmt/models/model.h"

namespace onmt {

enum class VocabularyUpdate { none, merge, replace };

// `codec`, followed by those of `more` that it lacks.
Codec merged(const Codec& codec, const Vocabulary& more);

// Allocates the model's weights, and takes them from a model file of the same architecture. Rows go
// by word, not by id. A new subword starts at the mean of the pieces that it was written with. Any
// other new token starts near the mean of all (Hewitt, 2021), where it hardly disturbs the others'
// probabilities.
void adopt_weights(Model& model, const Archive& origin, Index seed);

}  // namespace onmt
