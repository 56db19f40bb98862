#include "onmt/cpu/instruction_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "onmt/base/error.h"
#include "onmt/cpu/kernel_table.h"

namespace onmt::cpu {

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const KernelTable& table : kernel_tables()) names.emplace_back(table.name);
  return names;
}

std::string default_instruction_set() {
  const std::vector<std::string> names = instruction_sets();
  const char* wanted = std::getenv("ONMT_INSTRUCTION_SET");
  if (wanted == nullptr || *wanted == '\0') return names.front();
  if (std::ranges::count(names, wanted) == 0)
    throw InputError("ONMT_INSTRUCTION_SET is '{}', and this CPU offers {}. Change or unset it.",
                     wanted, fmt::join(names, ", "));
  return wanted;
}

}  // namespace onmt::cpu
