#pragma once

#include "onmt/data/corpora.h"
#include "onmt/models/model_file.h"
#include "onmt/models/vocabulary_update.h"

namespace onmt {

// The tokenizers and vocabularies of a run that starts from `model_file`. Unless `update` replaces
// them, they extend the model's, so that its weights keep their meaning. With `may_grow`, a subword
// model gains the data's new characters.
BySide<Codec> inherit_codecs(const ModelFile& model_file, const Corpora& data,
                             VocabularyUpdate update, bool may_grow);

}  // namespace onmt
