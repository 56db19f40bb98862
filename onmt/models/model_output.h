#pragma once

#include <filesystem>
#include <string>

#include "onmt/base/options.h"
#include "onmt/io/archive.h"

namespace onmt {

// Where a job that makes a model puts it.
struct ModelOutput {
  std::string output_model;
  bool force = false;

  void describe(OptionSet& v, std::string_view help);
  // If no file is named: the input's name, with a suffix.
  ModelOutput or_beside(std::filesystem::path input, std::string_view suffix) const;
  // Refuses to replace a file unless forced.
  OutputFile open() const;
};

void save_model(const ArchiveWriter& archive, OutputFile& file);

}  // namespace onmt
