// The files of a model as Hugging Face's transformers saves it, on disk or on the hub.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "onmt/hub/repository.h"
#include "onmt/import/stored_tensors.h"

namespace onmt {

using Json = nlohmann::json;

class TransformersFolder {
 public:
  // `name` is a folder, or starts with "hf:". Without `may_fetch`, only the hub's cache is used.
  explicit TransformersFolder(const std::string& name, bool may_fetch = true);

  const std::string& name() const { return name_; }
  // Null for a folder on disk.
  const hub::Repository* repository() const { return repository_ ? &*repository_ : nullptr; }

  // From now on, a file that `other` has takes the place of this folder's.
  void overlay(TransformersFolder& other) { overlay_ = &other; }

  // The file's path, after any download.
  std::optional<std::string> find(const std::string& file);
  // These three throw if the file is missing. The model keeps all that text() has read.
  std::string path(const std::string& file);
  const std::string& text(const std::string& file);
  Json json(const std::string& file);
  // An empty object if the file is missing.
  Json optional_json(const std::string& file) { return find(file) ? json(file) : Json::object(); }
  const std::map<std::string, std::string>& texts() const { return texts_; }

  // From `stem`.safetensors or `old_stem`.bin, or from the shards of either.
  StoredTensors tensors(const std::string& stem, const std::string& old_stem);

 private:
  std::string name_;
  std::optional<hub::Repository> repository_;
  TransformersFolder* overlay_ = nullptr;
  std::map<std::string, std::optional<std::string>> paths_;
  std::map<std::string, std::string> texts_;
};

// Leaves out the members that are null. `path` is for error messages.
Json parse_json_object(std::string_view text, const std::string& path);

}  // namespace onmt
