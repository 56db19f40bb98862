// How the commands of onmt-model write a new model file.
#pragma once

#include <filesystem>
#include <string>

#include "onmt/base/options.h"
#include "onmt/models/model_file.h"

namespace onmt {

// The cache keeps a converted model as NAME.onmt-converted/VERSION/NAME.safetensors.
inline constexpr const char* kConversionsExtension = ".onmt-converted";

// The options that say where an onmt-model command writes its model.
struct ModelOutput {
  std::string output_model;
  bool force = false;

  void describe(OptionSet& v, std::string_view help);
  // If no output is named, uses the input's name with `suffix` before the extension. For
  // a converted model in the cache, that name is in the working folder.
  ModelOutput or_beside(std::filesystem::path input, std::string_view suffix) const;
  // Refuses to replace a file unless forced.
  OutputFile open() const;
};

// Copies a model, without its training state and without the arrays that the caller will replace.
// `file` must stay open until the copy is written.
ArchiveWriter copy_of_model(const ModelFile& file,
                            FunctionRef<bool(const std::string& array)> is_replaced);
// Copies what a model keeps of its transformers folder. `from` must stay open until `to` is
// written.
void copy_origin(const Archive& from, ArchiveWriter& to);
void save_model(const ArchiveWriter& archive, OutputFile& file);

}  // namespace onmt
