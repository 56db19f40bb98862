#pragma once

#include "onmt/commands/bulk_translator.h"
#include "onmt/distill/distill_options.h"

namespace onmt {

struct ValidationText {
  Chunk sources;
  Chunk references;  // Empty without -valid_tgt.
};

// A table of the teacher's and the student's size, speed and BLEU. Each runs as onmt-translate
// would run it.
std::string compare_models(const DistillOptions& options, const std::string& student,
                           const ValidationText& text);

}  // namespace onmt
