// The last error, and the names and texts of the errors that the emulator gives.
#include <algorithm>
#include <array>
#include <utility>

#include "tests/emulator/machine/machine.h"

using namespace onmt::emulator;

namespace {

struct Description {
  cudaError_t error;
  const char* name;
  const char* text;
};

#define DESCRIBE(error, text) \
  Description { error, #error, text }
constexpr std::array kDescriptions{
    DESCRIBE(cudaSuccess, "no error"),
    DESCRIBE(cudaErrorInvalidValue, "invalid argument"),
    DESCRIBE(cudaErrorMemoryAllocation, "out of memory"),
    DESCRIBE(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    DESCRIBE(cudaErrorInsufficientDriver,
             "CUDA driver version is insufficient for CUDA runtime version"),
    DESCRIBE(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"),
    DESCRIBE(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    DESCRIBE(cudaErrorInvalidDevice, "invalid device ordinal"),
    DESCRIBE(cudaErrorNoKernelImageForDevice,
             "no kernel image is available for execution on the device"),
    DESCRIBE(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    DESCRIBE(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    DESCRIBE(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    DESCRIBE(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    DESCRIBE(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    DESCRIBE(cudaErrorNotReady, "device not ready"),
    DESCRIBE(cudaErrorNotSupported, "operation not supported"),
    DESCRIBE(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    DESCRIBE(cudaErrorStreamCaptureInvalidated,
             "operation failed due to a previous error during capture"),
    DESCRIBE(cudaErrorStreamCaptureWrongThread, "the capture was begun by another thread"),
    DESCRIBE(cudaErrorCapturedEvent,
             "operation not permitted on an event last recorded in a capturing stream"),
};
#undef DESCRIBE

Description describe(cudaError_t error) {
  const auto* found = std::ranges::find(kDescriptions, error, &Description::error);
  if (found != kDescriptions.end()) return *found;
  return {error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

// It knows only what this copy of the runtime has met, and cuBLAS has a copy of its own. A missing
// driver cannot be cleared.
cudaError_t cudaGetLastError() {
  const std::scoped_lock lock(machine().mutex);
  const cudaError_t last = std::exchange(Machine::last_error, cudaSuccess);
  return last != cudaSuccess ? last : Machine::driver_error();
}

const char* cudaGetErrorName(cudaError_t error) { return describe(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return describe(error).text; }
