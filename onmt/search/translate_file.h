#pragma once

#include <string>

#include "onmt/device/device.h"
#include "onmt/search/decoding_options.h"
#include "onmt/search/input_reader.h"

namespace onmt {

struct TranslateOptions {
  std::string model;
  InputOptions input{.max_source_length = 2048};
  std::string output = "pred.txt";
  bool with_score = false;
  bool verbose = false;
  bool time = false;
  std::string phrase_table;
  std::string save_attention;
  std::string lm_model;
  DecodingOptions decoding;
  DeviceOptions device;

  void describe(OptionSet& v);
};

// Decoding options that `given` does not name are the model's.
void translate_file(const TranslateOptions& options, const Settings& given);

}  // namespace onmt
