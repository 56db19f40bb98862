// `onmt-model report`: draws several training runs in one HTML page.
#pragma once

#include <string>
#include <vector>

#include "onmt/base/options.h"

namespace onmt {

struct ComparisonOptions {
  std::vector<std::string> runs;
  std::string output;

  void describe(OptionSet& v);
};

void compare_runs(const ComparisonOptions& options);

}  // namespace onmt
