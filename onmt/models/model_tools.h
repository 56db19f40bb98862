// The commands of onmt-model that inspect and convert model files.
#pragma once

#include <string>
#include <vector>

#include "onmt/base/options.h"
#include "onmt/data/side.h"
#include "onmt/models/model_output.h"
#include "onmt/models/shortlist.h"
#include "onmt/text/word_vectors.h"

namespace onmt {

inline constexpr const char* kModelHelp =
    "A model file, a training run's prefix, a transformers folder, or hf:OWNER/NAME.";

struct InfoOptions {
  std::string model;

  void describe(OptionSet& v);
};

// Returns YAML.
std::string model_info(const InfoOptions& options);

struct AverageModelsOptions {
  std::vector<std::string> models;
  std::vector<double> weights;
  bool allow_unrelated = false;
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

struct ExportOptions {
  std::string model;
  std::string output = "-";
  Side side = kSource;
  VectorFormat format = VectorFormat::word2vec;

  void describe(OptionSet& v);
};

void export_embeddings(const ExportOptions& options);

struct QuantizeOptions {
  std::string model;
  ModelOutput output;

  void describe(OptionSet& v);
};

void quantize_model(const QuantizeOptions& options);

struct ShortlistOptions {
  std::string model;
  std::string data;
  ModelOutput output;
  Shortlist::Sizes sizes;
  Index max_pairs = 1'000'000;

  void describe(OptionSet& v);
};

void add_shortlist(const ShortlistOptions& options);

}  // namespace onmt
