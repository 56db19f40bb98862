#include "tests/emulator/machine/statistics.h"

#include <fstream>

#include "tests/emulator/machine/defect.h"

namespace onmt::emulator {

void Statistics::write(const std::string& path) const {
  std::ofstream file(path);
  const auto line = [&](const std::string& name, std::int64_t count) {
    file << name << ' ' << count << '\n';
  };
  line("kernel_launches", kernel_launches);
  line("cooperative_launches", cooperative_launches);
  line("gemms", gemms);
  line("gemm_operations", gemm_operations);
  line("tensor_core_operations", tensor_core_operations);
  line("aligned_tensor_core_operations", aligned_tensor_core_operations);
  line("memsets", memsets);
  line("memset_bytes", memset_bytes);
  line("graph_launches", graph_launches);
  line("captured_nodes", captured_nodes);
  line("uploads", uploads);
  line("pageable_uploads", pageable_uploads);
  line("downloads", downloads);
  line("synchronizations", synchronizations);
  line("allocations", allocations);
  line("all_reduces", all_reduces);
  line("all_reduce_bytes", all_reduce_bytes);
  line("narrow_launches", narrow_launches);
  for (const auto& [kernel, counts] : by_kernel) {
    line("launches:" + kernel, counts.launches);
    line("blocks:" + kernel, counts.blocks);
    line("wide_load_bytes:" + kernel, counts.wide_load_bytes);
  }
  if (!file.flush()) defect("cannot write ", path, ", which ONMT_EMULATOR_STATS names");
}

}  // namespace onmt::emulator
