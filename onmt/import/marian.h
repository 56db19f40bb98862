// MarianMT folders, as Hugging Face's transformers saves them. The OPUS-MT models are such.
#pragma once

#include "onmt/import/imported_model.h"

namespace onmt {

ImportedModel read_marian(const std::string& folder);

}  // namespace onmt
