#pragma once

#include "onmt/preprocess/preprocess_options.h"

namespace onmt {

// Turns parallel text into X-train.onmt, X.src.dict and X.tgt.dict: all three, or none. Each input
// is read once, and memory grows with the vocabulary, not with the corpus. The output does not
// depend on the number of threads. `given` lists the options that the user set explicitly.
void preprocess(const PreprocessOptions& options, const Settings& given = {});

}  // namespace onmt
