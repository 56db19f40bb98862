#include "onmt/cpu/instruction_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "onmt/base/error.h"
#include "onmt/cpu/kernel_table.h"

namespace onmt::cpu {

const KernelTable& kernels_for(std::string_view instruction_set) {
  if (instruction_set == emulated_amx_kernels().name) return emulated_amx_kernels();
  const auto table = std::ranges::find(kernel_tables(), instruction_set, &KernelTable::name);
  require(table != kernel_tables().end(), "this CPU cannot run {}", instruction_set);
  return *table;
}

const ProductKernels& KernelTable::products(Precision precision) const {
  if (precision == Precision::bf16 && !amx)
    throw InputError("-precision bf16 needs a GPU, or a CPU with AMX in use. Leave it out.");
  if (precision != Precision::int16) return fp32;
  if (!int16) throw InputError("-precision int16 needs AVX2, which is not in use. Leave it out.");
  return int16_with_vnni ? *int16_with_vnni : *int16;
}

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
