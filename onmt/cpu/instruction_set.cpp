#include "onmt/cpu/instruction_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "onmt/base/error.h"
#include "onmt/cpu/kernel_table.h"

namespace onmt::cpu {

const KernelTable& kernels_for(std::string_view instruction_set) {
  const std::vector<KernelTable>& tables =
      instruction_set.starts_with("emulated") ? emulated_kernel_tables() : kernel_tables();
  const auto table = std::ranges::find(tables, instruction_set, &KernelTable::name);
  require(table != tables.end(), "this CPU cannot run {}", instruction_set);
  return *table;
}

const ProductKernels& KernelTable::products(Precision precision) const {
  if (precision == Precision::bf16 && !amx) {
    if (bf16) return *bf16;
    throw InputError(
        "-precision bf16 needs a GPU, or a CPU with AMX or AVX-512 bf16 in use. Leave it out.");
  }
  if (!is_integer(precision)) return fp32;
  if (!int16)
    throw InputError("-precision {} needs AVX2, which is not in use. Leave it out.",
                     name_of(precision));
  return int16_with_vnni ? *int16_with_vnni : *int16;
}

const ProductKernels& KernelTable::gradient_products(Precision precision) const {
  if (precision != Precision::int16_int8 || !int8_gradients) return products(precision);
  return int8_gradients_with_vnni ? *int8_gradients_with_vnni : *int8_gradients;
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
