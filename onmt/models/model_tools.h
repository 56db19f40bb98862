// The jobs of onmt-model that work on whole files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "onmt/base/archive.h"
#include "onmt/base/options.h"

namespace onmt {

inline constexpr const char* kModelHelp =
    "A model file, or a training run's prefix for its best model.";

struct InfoOptions {
  std::string model;

  void describe(OptionSet& v);
};

// YAML.
std::string model_info(const InfoOptions& options);

struct ModelOutput {
  std::string output_model;
  bool force = false;

  void describe(OptionSet& v, std::string_view help);
  // If no file is named: the input's name, with a suffix.
  ModelOutput or_beside(std::filesystem::path input, std::string_view suffix) const;
  // Refuses to replace the input, or any file unless forced.
  void check(const std::string& input) const;
  void save(const ArchiveWriter& archive) const;
};

struct AverageModelsOptions {
  std::vector<std::string> models;
  ModelOutput output{"final_averaged.safetensors"};

  void describe(OptionSet& v);
};

void average_models(const AverageModelsOptions& options);

struct ReleaseOptions {
  std::string model;
  ModelOutput output;

  void describe(OptionSet& v);
};

void release_model(const ReleaseOptions& options);

}  // namespace onmt
