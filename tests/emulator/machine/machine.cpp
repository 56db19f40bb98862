#include "tests/emulator/machine/machine.h"

#include <cstdlib>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/segfault.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"

namespace onmt::emulator {
namespace {

constexpr std::int64_t kKernelsBeforeIllegalAddress = 300;

Machine* start_machine() {
  explain_segfaults();
  if (!settings().statistics_file.empty())
    std::atexit([] { statistics.write(settings().statistics_file); });
  return new Machine{.devices = std::vector<Device>(settings().devices)};
}

}  // namespace

Machine& machine() {
  // Never destroyed: a program's static destructors may still free device memory.
  static Machine& instance = *start_machine();
  return instance;
}

std::shared_ptr<Stream> Machine::stream(cudaStream_t handle) const {
  if (handle == nullptr) defect("the default stream is used; create a stream");
  return streams.find(handle);
}

void Machine::run(const Work& work) {
  if (work.is_kernel && ++kernels_run > kKernelsBeforeIllegalAddress &&
      settings().fault == Fault::illegal_address)
    sticky_error = cudaErrorIllegalAddress;
  if (sticky_error == cudaSuccess) work.run();
}

void Machine::drain_streams() const {
  const Handles<cudaStream_t, Stream> now = streams;  // Other threads may change it during a wait.
  for (const auto& [handle, stream] : now) stream->drain();
}

void Machine::refuse_during_lone_sums(const char* what) const {
  for (const auto& [group, counts] : sums_started)
    for (const auto& [rank, count] : counts)
      if (count != counts.begin()->second)
        defect(what,
               " while only some of this process's ranks have started an all-reduce, which can "
               "deadlock");
}

bool Machine::breaks_capture() const {
  bool broken = false;
  for (const auto& [handle, stream] : streams) {
    if (!stream->capture_binds_this_thread()) continue;
    stream->invalidate_capture();
    broken = true;
  }
  return broken;
}

cudaError_t Machine::driver_error() {
  switch (settings().fault) {
    case Fault::no_driver:
    case Fault::old_driver:
      return cudaErrorInsufficientDriver;
    case Fault::no_device:
      return cudaErrorNoDevice;
    default:
      return cudaSuccess;
  }
}

cudaError_t Machine::context_error() const {
  if (settings().fault == Fault::busy) return cudaErrorDevicesUnavailable;
  return sticky_error != cudaSuccess ? sticky_error : driver_error();
}

cudaError_t Machine::record(cudaError_t result) {
  if (result != cudaSuccess) last_error = result;
  return result;
}

}  // namespace onmt::emulator
