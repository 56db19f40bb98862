// onmt-lm: a language model over the lines of a file.
#pragma once

#include <string>

#include "onmt/commands/input_reader.h"
#include "onmt/device/device.h"
#include "onmt/search/sampler.h"

namespace onmt {

struct LanguageOptions {
  enum class Action { none, score, sample };

  Action action = Action::none;
  std::string model;
  InputOptions input;
  std::string output = "output.txt";
  bool time = false;
  SamplingOptions sampling;
  DeviceOptions device;

  void describe(OptionSet& v);
};

// Returns each prefix with its sampled continuation, as text.
std::vector<std::string> sample_continuations(Sampler& sampler,
                                              std::span<const EncodedText> prefixes,
                                              const Codec& codec, Index batch_size);

void run_language_model(const LanguageOptions& options, const Settings& given);

}  // namespace onmt
