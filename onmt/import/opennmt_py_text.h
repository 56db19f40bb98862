// OpenNMT-py's transforms, as tokenizers. A checkpoint holds only the names of their files.
#pragma once

#include "onmt/import/checkpoint_options.h"
#include "onmt/import/import_options.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

struct CheckpointText {
  Tokenizer source;
  Tokenizer target;
  bool source_has_end = false;
};

// What is `given` wins over the checkpoint's options.
CheckpointText opennmt_py_text(const CheckpointOptions& options, const ImportedTextOptions& given,
                               const Vocabulary& source_words, const Vocabulary& target_words);

}  // namespace onmt
