#pragma once

#include <string>

#include "onmt/commands/input_reader.h"
#include "onmt/device/device.h"
#include "onmt/formats/column_layout.h"

namespace onmt {

struct TagOptions {
  std::string model;
  InputOptions input;
  std::string output = "pred.txt";
  bool time = false;
  ColumnLayout layout;
  std::vector<std::string> given;
  std::string output_trees;
  std::optional<double> tree_weight;
  DeviceOptions device;

  void describe(OptionSet& v);
};

// Column options that `given` does not name are as in the model's training data.
void tag_file(const TagOptions& options, const Settings& given);

}  // namespace onmt
