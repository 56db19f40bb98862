// Fine-tuning on data whose words are not all the model's.
#pragma once

#include "onmt/base/archive.h"
#include "onmt/models/model.h"

namespace onmt {

enum class VocabularyUpdate { none, merge, replace };

// Whether `larger` splits text alike, and gives each of `smaller`'s words the same id.
bool extends(const Codec& larger, const Codec& smaller);

// `codec`, followed by those of `more` that it lacks.
Codec merged(const Codec& codec, const Vocabulary& more);

// Allocates the model's weights, and takes them from a model file of the same architecture. Rows go
// by word, not by id. A new word starts near the mean of the known ones (Hewitt, 2021), where it
// hardly disturbs their probabilities.
void adopt_weights(Model& model, const Archive& origin, Index seed);

}  // namespace onmt
