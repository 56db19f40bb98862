#pragma once

#include <functional>

#include "onmt/preprocess/pair_spool.h"
#include "onmt/preprocess/preprocess_options.h"

namespace onmt {

using PairSink = FunctionRef<void(const SentencePair&)>;

// The optional stages that run a model, which a higher layer supplies. Each is given the corpus's
// languages, as far as they are known.
struct ModelStages {
  std::function<void(const BySide<std::string>&, PairSpool& pairs, PairSink keep)> clean;
  std::function<void(const BySide<std::string>&, PairSink add)> back_translate;
};

// Turns parallel text into X-train.onmt, X.src.dict and X.tgt.dict: all three, or none. Each input
// is read once, and memory grows with the vocabulary, not with the corpus. The output does not
// depend on the number of threads. `given` lists the options that the user set explicitly.
void preprocess(const PreprocessOptions& options, const Settings& given = {},
                const ModelStages& stages = {});

}  // namespace onmt
