#include "tests/support/devices.h"

#include "onmt/cpu/backend.h"

namespace onmt::testing {

std::vector<std::string> devices() { return {"cpu"}; }

std::vector<std::string> kernel_sets() { return cpu::instruction_sets(); }

std::unique_ptr<Backend> open_test_device(const std::string& name) {
  if (name == "cpu") return std::make_unique<cpu::CpuBackend>(1);
  return std::make_unique<cpu::CpuBackend>(3, name);
}

}  // namespace onmt::testing
