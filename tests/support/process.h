#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include "tests/support/files.h"

namespace onmt::testing {

struct Outcome {
  int status = 0;  // 128 + the signal, if one ended it.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// Runs a bash command inside `folder`, with this build's programs on the path, as a user would.
Outcome run(const ScratchFolder& folder, const std::string& command, std::string_view input = "");

}  // namespace onmt::testing
