#pragma once

#include <string>

#include "onmt/device/device.h"
#include "onmt/search/decoding_options.h"

namespace onmt {

struct TranslateOptions {
  std::string model;
  std::string src;
  std::string tgt;
  std::string output = "pred.txt";
  Index batch_size = 30;
  Index max_source_length = 2048;
  bool with_score = false;
  bool verbose = false;
  bool idx_files = false;
  bool time = false;
  std::string phrase_table;
  std::string save_attention;
  ReadOptions reading;
  DecodingOptions decoding;
  DeviceOptions device;

  void describe(OptionSet& v);
};

// Decoding options that `given` does not name are the model's.
void translate_file(const TranslateOptions& options, const Settings& given);

}  // namespace onmt
