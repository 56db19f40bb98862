#pragma once

#include "onmt/data/corpora.h"
#include "onmt/models/model_file.h"
#include "onmt/models/vocabulary_update.h"

namespace onmt {

// The codecs of a run that starts from `origin`. Unless `update` replaces them they are the
// model's, so that its weights keep their meaning, and the data is split again where it differs.
// A subword model that `may_grow` gains the characters that it never saw.
BySide<Codec> inherit_codecs(const ModelFile& origin, const Corpora& data, VocabularyUpdate update,
                             bool may_grow);

}  // namespace onmt
