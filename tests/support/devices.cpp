#include "tests/support/devices.h"

#include "onmt/cpu/backend.h"
#include "onmt/device/gpu.h"
#include "tests/support/cuda.h"

namespace onmt::testing {

std::vector<std::string> devices() {
  if (!prepare_cuda()) return {"cpu"};
  return {"cpu", "cuda", "cuda_fast_paths"};
}

std::vector<std::string> kernel_sets() {
  std::vector<std::string> names = cpu::instruction_sets();
  if (prepare_cuda()) names.emplace_back("cuda");
  return names;
}

std::unique_ptr<Backend> open_test_device(const std::string& name) {
  if (name == "cpu") return std::make_unique<cpu::CpuBackend>(1);
  if (!name.starts_with("cuda")) return std::make_unique<cpu::CpuBackend>(3, name);
  const bool is_fast = name == "cuda_fast_paths";
  return open_gpu(1,
                  {.uses_graphs = is_fast,
                   .uses_persistent_kernels = is_fast,
                   .uses_epilogues = is_fast,
                   .uses_fused_rnn = is_fast,
                   .uses_split_top_k = is_fast},
                  0);
}

}  // namespace onmt::testing
