// MarianMT folders, as Hugging Face's transformers saves them. The OPUS-MT models are such.
#pragma once

#include "onmt/import/imported_model.h"

namespace onmt {

// `language_tag`, unless empty, goes before each source that has none.
ImportedModel read_marian(const std::string& folder, const std::string& language_tag);

}  // namespace onmt
