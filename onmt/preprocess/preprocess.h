#pragma once

#include "onmt/preprocess/preprocess_options.h"

namespace onmt {

// Turns parallel text into X-train.onmt, X.src.dict and X.tgt.dict: all three, or none. It reads
// each input once, and its memory grows with the vocabulary, not with the corpus. The same input
// gives the same bytes on any number of threads.
// `given` tells an option that was set to its default from one that was left open.
void preprocess(const PreprocessOptions& options, const Settings& given = {});

}  // namespace onmt
