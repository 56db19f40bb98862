// The module's one exported function, and the CudaModule that it returns.
#include <cstdlib>

#include "cuda/backend.h"
#include "onmt/device/cuda_module.h"

namespace onmt::cuda {
namespace {

class Module final : public CudaModule {
 public:
  Inventory inventory() const override {
    Inventory found;
    cudaDriverGetVersion(&found.driver_version);  // 0 without a driver.
    found.runtime_version = CUDART_VERSION;
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    found.is_driver_too_old = status == cudaErrorInsufficientDriver && found.driver_version > 0;
    if (status != cudaSuccess) {
      if (status != cudaErrorNoDevice) found.failure = cudaGetErrorString(status);
      cudaGetLastError();
      return found;
    }
    for (int device = 0; device < count; ++device) {
      cudaDeviceProp properties{};
      check(cudaGetDeviceProperties(&properties, device), "describing itself");
      found.gpus.push_back({properties.name, 10 * properties.major + properties.minor,
                            Index(properties.totalGlobalMem)});
    }
    return found;
  }

  Probe probe(int device) const override {
    cudaError_t status = cudaSetDevice(device);
    if (status == cudaSuccess) status = cudaFree(nullptr);  // Creates the CUDA context.
    if (status == cudaSuccess) status = launch_probe(Queue(device));
    std::size_t free = 0;
    std::size_t total = 0;
    if (status == cudaSuccess) status = cudaMemGetInfo(&free, &total);
    cudaGetLastError();
    return {.failure = status == cudaSuccess ? "" : cudaGetErrorString(status),
            .lacks_architecture = status == cudaErrorNoKernelImageForDevice ||
                                  status == cudaErrorInvalidDeviceFunction ||
                                  status == cudaErrorUnsupportedPtxVersion,
            .free_bytes = Index(free)};
  }

  std::unique_ptr<Backend> open(int device, const std::string& name,
                                const ExecutionMode& mode) const override {
    if (const char* path = std::getenv("ONMT_PROFILE"); path != nullptr && *path != '\0')
      return make_profiled_backend(path, device, name, mode);
    return std::make_unique<CudaBackend>(device, name, mode);
  }

  std::string new_nccl_id() const override { return cuda::new_nccl_id(); }

  std::unique_ptr<Reducer> join(Backend& backend, const std::string& id, int rank,
                                int size) const override {
    return make_nccl_reducer(static_cast<CudaBackend&>(backend).queue(), id, rank, size);
  }
};

}  // namespace
}  // namespace onmt::cuda

extern "C" __attribute__((visibility("default"))) const onmt::CudaModule* onmt_cuda_module(
    int interface_version) {
  static const onmt::cuda::Module module;
  return interface_version == onmt::CudaModule::kInterfaceVersion ? &module : nullptr;
}
