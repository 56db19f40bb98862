#pragma once

#include <string>
#include <vector>

namespace onmt {

struct ChildResult {
  bool has_timed_out = false;
  std::string output;  // Standard output and standard error; or why it did not start.
};

// Runs a program without a shell, and kills it after `seconds`.
ChildResult run_child(std::vector<std::string> arguments, double seconds);

}  // namespace onmt
