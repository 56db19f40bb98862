// Which rows of a frozen vocabulary matrix learn in fine-tuning: those of the tokens that it adds.
#pragma once

#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// Sets the traits' new_rows. For a new run, also notes in its state how many tokens the model knew.
void choose_new_rows(Start& start);

}  // namespace onmt
