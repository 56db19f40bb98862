#include "tests/support/cuda.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "onmt/device/gpu.h"

namespace onmt::testing {
namespace {

// cuInit fails where there is no device.
bool has_real_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  const auto init = reinterpret_cast<int (*)(unsigned)>(driver ? dlsym(driver, "cuInit") : nullptr);
  return init != nullptr && init(0) == 0 && !built_architectures().empty();
}

}  // namespace

std::string emulator_path() {
  const std::filesystem::path path =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("libonmt_cuda_emulated.so");
  return exists(path) ? path : "";
}

bool prepare_cuda() {
  // The tests share their verdicts on the fast paths, and leave the user's alone.
  setenv("XDG_CACHE_HOME",
         std::filesystem::read_symlink("/proc/self/exe").replace_filename("cache").c_str(), 1);
  if (std::getenv("ONMT_REQUIRE_GPU") != nullptr || std::getenv("ONMT_CUDA_MODULE") != nullptr ||
      has_real_gpu())
    return true;
  return !emulator_path().empty() && setenv("ONMT_CUDA_MODULE", emulator_path().c_str(), 0) == 0;
}

}  // namespace onmt::testing
