// Imports a model of Hugging Face's transformers, or a PEFT adapter together with its base model.
#pragma once

#include "onmt/import/imported_model.h"
#include "onmt/import/transformers_folder.h"

namespace onmt {

// `base` replaces the model that an adapter names. Nothing is downloaded unless `folder` or `base`
// is on the hub.
ImportedModel read_transformers(TransformersFolder& folder, const std::string& base = "");

}  // namespace onmt
