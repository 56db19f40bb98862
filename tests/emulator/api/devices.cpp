// Versions, devices and their properties.
#include <string_view>

#include "tests/emulator/machine/architecture.h"
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"

using namespace onmt::emulator;

namespace {

constexpr int kOldDriverVersion = 11040;

int value_of(cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMultiProcessorCount:
      return settings().multiprocessors;
    case cudaDevAttrCooperativeLaunch:
      return int(architecture().has_cooperative_launch());
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return int(architecture().max_shared_bytes());
    default:
      defect("device attribute ", int(attribute), " is not emulated");
  }
}

cudaDeviceProp properties() {
  cudaDeviceProp device{};
  // A faulty device has another name, so that it does not share a sound one's cached verdicts.
  ("Emulated GPU" + (settings().fault == Fault::none ? "" : " with " + settings().fault_name))
      .copy(device.name, sizeof device.name - 1);
  device.major = settings().capability / 10;
  device.minor = settings().capability % 10;
  device.totalGlobalMem = settings().memory_bytes;
  device.multiProcessorCount = value_of(cudaDevAttrMultiProcessorCount);
  device.cooperativeLaunch = value_of(cudaDevAttrCooperativeLaunch);
  device.sharedMemPerBlockOptin = value_of(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  return device;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = CUDART_VERSION;
  if (settings().fault == Fault::no_driver) *driverVersion = 0;
  if (settings().fault == Fault::old_driver) *driverVersion = kOldDriverVersion;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  *runtimeVersion = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return with_driver([&] {
    *count = settings().devices;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return with_driver([&] {
    *device = Machine::current;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return with_driver([&] {
    if (!machine().has_device(device)) return cudaErrorInvalidDevice;
    Machine::current = device;
    return machine().context_error();
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return with_driver([&] {
    if (!machine().has_device(device)) return cudaErrorInvalidDevice;
    *prop = properties();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return with_driver([&] {
    if (!machine().has_device(device)) return cudaErrorInvalidDevice;
    *value = value_of(attr);
    return cudaSuccess;
  });
}
