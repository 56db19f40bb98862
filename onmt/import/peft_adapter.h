// LoRA adapters in the format of Hugging Face's PEFT.
#pragma once

#include "onmt/import/transformers_folder.h"

namespace onmt {

inline constexpr const char* kAdapterConfig = "adapter_config.json";
// Starts the name of each tensor in an adapter's file.
inline constexpr std::string_view kAdapterRoot = "base_model.model.";

// The model that the adapter was trained on: a folder, or a name that starts with "hf:".
std::string base_model_of(TransformersFolder& adapter);

// Merges the adapter into the tensors of its base model. Returns the names of the tensors that it
// has replaced or changed.
std::vector<std::string> merge_adapter(TransformersFolder& adapter, StoredTensors& tensors);

}  // namespace onmt
