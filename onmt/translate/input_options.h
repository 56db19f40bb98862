#pragma once

#include <string>

#include "onmt/base/index.h"
#include "onmt/io/read_options.h"

namespace onmt {

struct InputOptions {
  std::string src;
  std::string tgt;
  Index batch_size = 30;
  Index max_source_length = INT64_MAX;
  bool idx_files = false;
  ReadOptions reading;
};

}  // namespace onmt
