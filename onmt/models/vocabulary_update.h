// Changes a model's vocabulary, for fine-tuning on data with new words.
#pragma once

#include "onmt/io/archive.h"
#include "onmt/models/model.h"

namespace onmt {

enum class VocabularyUpdate { none, merge, replace };

// Returns `codec` with the tokens of `more` that it lacks appended to its vocabulary.
Codec merged(const Codec& codec, const Vocabulary& more);

// Allocates the model's weights, and loads them from a model file of the same architecture. Rows
// are matched by token, not by id. A new subword starts at the mean of the pieces that the old
// vocabulary splits it into. Any other new token starts near the mean of all rows (Hewitt, 2021),
// where it hardly changes the other tokens' probabilities.
void adopt_weights(Model& model, const Archive& origin, Index seed);

}  // namespace onmt
