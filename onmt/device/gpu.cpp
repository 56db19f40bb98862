#include "onmt/device/gpu.h"

#include <dlfcn.h>

#include <cstdlib>

#include "onmt/base/installation.h"
#include "onmt/base/log.h"
#include "onmt/device/verdicts.h"

namespace onmt {
namespace {

constexpr int kAmpere = 80;
constexpr int kOldestForCuda13 = 75;
constexpr Index kLibraryBytes = 64 << 20;  // cuBLAS's workspace and tables.

Index in_mib(Index bytes) { return ceil_div(bytes, 1 << 20); }

GpuUnavailable no_driver() {
  return {"No NVIDIA driver was found.",
          "Install it, so that nvidia-smi works. In a container, pass the GPU in (--gpus all)."};
}

const CudaModule& load_module() {
  const std::string path = cuda_module_path();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw GpuUnavailable(fmt::format("The CUDA back end cannot be loaded: {}.", dlerror()),
                         "If that names cuBLAS, install it or add its folder to LD_LIBRARY_PATH. "
                         "Otherwise build onmt again.");
  const auto entry =
      reinterpret_cast<const CudaModule* (*)(int)>(dlsym(library, "onmt_cuda_module"));
  const CudaModule* module = entry != nullptr ? entry(CudaModule::kInterfaceVersion) : nullptr;
  if (module == nullptr)
    throw GpuUnavailable(fmt::format("'{}' is not this build's CUDA back end.", path),
                         "Build or install all of onmt again.");
  return *module;
}

std::string visibility_note() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr ? "" : fmt::format(" CUDA_VISIBLE_DEVICES is '{}'.", visible);
}

void check_gpuid(Index gpuid, const std::vector<CudaModule::Gpu>& gpus) {
  if (gpuid <= std::ssize(gpus)) return;
  std::string list;
  for (std::size_t i = 0; i < gpus.size(); ++i)
    list += fmt::format("{}{} ({})", i == 0 ? "" : ", ", i + 1, gpus[i].name);
  throw GpuUnavailable(
      fmt::format("There is no GPU {}. There is: {}.{}", gpuid, list, visibility_note()),
      "-gpuid counts from 1, among the visible GPUs.", /*is_wrong_option=*/true);
}

void check_probe(const CudaModule::Probe& probe, const std::string& name, int capability,
                 Index needed_bytes) {
  if (probe.lacks_architecture)
    throw GpuUnavailable(
        fmt::format("{} is sm_{}, and this build has code for: {}.", name, capability,
                    built_architectures().empty() ? "other GPUs" : built_architectures()),
        fmt::format(
            "Build again with 'scripts/build.sh -DCMAKE_CUDA_ARCHITECTURES={}'{}.", capability,
            capability < kOldestForCuda13 ? ", and with CUDA 12: version 13 has dropped this GPU"
                                          : ""));
  if (!probe.failure.empty())
    throw GpuUnavailable(
        fmt::format("{} cannot start: {}.", name, probe.failure),
        "nvidia-smi shows whether another job holds it. Wait, or choose another -gpuid.");
  if (probe.free_bytes < needed_bytes)
    throw GpuUnavailable(
        fmt::format("{} has {} MiB free, and the model needs {} MiB before its first batch.", name,
                    in_mib(probe.free_bytes), in_mib(needed_bytes)),
        "Free it of other jobs, choose another -gpuid, or use a smaller model or vocabulary. "
        "-optim sgd needs less than adam.");
}

}  // namespace

std::string cuda_module_path() {
  if (const char* path = std::getenv("ONMT_CUDA_MODULE"); path != nullptr && *path != '\0')
    return path;
  if (built_architectures().empty())
    throw GpuUnavailable("This build of onmt has no CUDA back end.",
                         "Install the CUDA Toolkit, 12 or later, put nvcc on the path, remove the "
                         "build folder and build again.");
  // Loading cuBLAS takes a tenth of a second, and its absence would hide the real cause.
  if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) == nullptr) throw no_driver();
  return module_path("libonmt_cuda.so");
}

const CudaModule& cuda_module() {
  static const CudaModule& loaded = load_module();
  return loaded;
}

std::string_view built_architectures() { return ONMT_CUDA_ARCHITECTURES; }

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

CudaModule::Inventory list_gpus() {
  CudaModule::Inventory found = cuda_module().inventory();
  if (found.driver_version == 0) throw no_driver();
  if (found.is_driver_too_old)
    throw GpuUnavailable(
        fmt::format("The NVIDIA driver supports CUDA {}, and this build needs CUDA {}.",
                    cuda_version_text(found.driver_version), found.runtime_version / 1000),
        fmt::format("Update the driver to {} or later, or build with an older toolkit: "
                    "-DCMAKE_CUDA_COMPILER=/path/to/nvcc in a new build folder.",
                    found.runtime_version >= 13000 ? 580 : 525));
  if (!found.failure.empty())
    throw GpuUnavailable(
        fmt::format("The NVIDIA driver does not start: {}.", found.failure),
        "See whether nvidia-smi works. After a driver update, restart the machine.");
  if (found.gpus.empty())
    throw GpuUnavailable(
        "The NVIDIA driver sees no GPU." + visibility_note(),
        "See whether nvidia-smi lists one. Under a scheduler, ask for one (--gres=gpu:1).");
  return found;
}

bool has_precision(const CudaModule::Gpu& gpu, Precision precision) {
  return gpu.capability >= kAmpere || precision == Precision::fp32 || precision == Precision::fp16;
}

ExecutionMode mode_on(const CudaModule::Gpu& gpu, ExecutionMode mode) {
  if (mode.precision == Precision::automatic)
    mode.precision = gpu.capability >= kAmpere ? Precision::bf16 : Precision::fp32;
  mode.uses_bf16_layers = mode.uses_bf16_layers && mode.precision == Precision::bf16;
  mode.uses_fused_rnn = mode.uses_fused_rnn && mode.precision != Precision::fp16;
  return mode;
}

std::unique_ptr<Backend> open_gpu(Index gpuid, ExecutionMode mode, Index needed_bytes,
                                  bool checks_fast_paths) {
  const std::vector<CudaModule::Gpu> gpus = list_gpus().gpus;
  check_gpuid(gpuid, gpus);
  const int device = int(gpuid - 1);
  const int capability = gpus[device].capability;
  const std::string name = fmt::format("GPU {}, {}", gpuid, gpus[device].name);
  mode = mode_on(gpus[device], mode);
  if (!has_precision(gpus[device], mode.precision))
    throw GpuUnavailable(fmt::format("{}, is sm_{}, and -precision {} needs sm_80 or later.", name,
                                     capability, name_of(mode.precision)),
                         "Use -precision fp32 or fp16.", /*is_wrong_option=*/true);

  // The checks come before the probe, since a GPU in exclusive mode admits one process at a time.
  std::vector<std::pair<const char*, std::string>> faults;
  for (const FastPath& path : kFastPaths) {
    if (!checks_fast_paths || !(mode.*path.is_on)) continue;
    if (const std::optional<std::string> fault = verdict_on(path, gpuid, mode.precision)) {
      faults.emplace_back(path.name, *fault);
      mode.*path.is_on = false;
    }
  }
  check_probe(cuda_module().probe(device), name + ",", capability, needed_bytes + kLibraryBytes);
  for (const auto& [path, fault] : faults)
    log::warning(
        "{} is turned off on GPU {}, and the plain path takes its place: {} onmt-doctor checks it "
        "again.",
        path, gpuid, fault);
  return cuda_module().open(device, name, mode);
}

}  // namespace onmt
