// The files of an export. They are written together, as a folder or as a zip archive.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "onmt/models/model_output.h"

namespace onmt {

class ExportedFiles {
 public:
  void add(const std::string& name, ArchiveWriter::Producer producer) {
    files_[name] = std::move(producer);
  }
  void add_text(const std::string& name, std::string text);
  // Returns a safetensors file for PyTorch, to be filled. There can be one, and only in a folder.
  ArchiveWriter& add_safetensors(const std::string& name);
  // Adds the files of `other`, with `prefix` before their names.
  void add_all(const std::string& prefix, const ExportedFiles& other);
  // A file of an earlier export that would take precedence over the new ones.
  void supersede(const std::string& name) { superseded_.push_back(name); }

  // Refuses a folder that holds files, unless forced. Other files in it stay.
  void write_folder(const ModelOutput& output) const;
  void write_zip(const ModelOutput& output) const;

 private:
  std::map<std::string, ArchiveWriter::Producer> files_;
  std::optional<std::pair<std::string, ArchiveWriter>> safetensors_;
  std::vector<std::string> superseded_;
};

}  // namespace onmt
