// The jobs of onmt-model that make a translation model faster.
#pragma once

#include "onmt/models/model_tools.h"
#include "onmt/models/shortlist.h"

namespace onmt {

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
