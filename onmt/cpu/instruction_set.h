// The CPU kernels are compiled once per instruction set, and one is chosen at run time.
#pragma once

#include <string>
#include <vector>

namespace onmt::cpu {

// The sets that this build has and this CPU runs, best first: "amx", "avx512", "avx2", "portable".
std::vector<std::string> instruction_sets();

// The best set, unless the environment variable ONMT_INSTRUCTION_SET names another.
std::string default_instruction_set();

}  // namespace onmt::cpu
