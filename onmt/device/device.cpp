#include "onmt/device/device.h"

#include "onmt/cpu/backend.h"

namespace onmt {

void DeviceOptions::describe(OptionSet& v) {
  v.group("Device");
  v("threads", threads, "CPU threads; 0 uses all the cores that the process may use.",
    between(0, 4096))
      .common();
}

std::unique_ptr<Backend> open_device(const DeviceOptions& options) {
  return std::make_unique<cpu::CpuBackend>(options.threads);
}

}  // namespace onmt
