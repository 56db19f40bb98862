// The rule for a run that starts from another model's weights. docs/fine-tuning.md has the jobs
// that it was tuned on.
#pragma once

#include "onmt/train/recipe_choice.h"

namespace onmt {

// Its learning rate is the one for data that the model does not know at all.
ChosenValues choose_fine_tuning(const Settings& given, const ModelFile& origin,
                                const CorpusSize& size, Index workers);

// The share of that rate for data on which the model starts with this validation perplexity. The
// better it knows the data, the more it has to lose, and the smaller the steps.
double share_of_fine_tuning_rate(double perplexity, Index vocabulary_size);

}  // namespace onmt
