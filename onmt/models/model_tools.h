// The jobs of onmt-model that work on whole files.
#pragma once

#include <string>
#include <vector>

#include "onmt/base/options.h"

namespace onmt {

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
