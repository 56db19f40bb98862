#include "onmt/cpu/instruction_set.h"
namespace onmt::cpu {
std::vector<std::string> instruction_sets() { return {"portable"}; }
std::string default_instruction_set() { return "portable"; }
}  // namespace onmt::cpu
