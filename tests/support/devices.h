// Tests of the model library run once per device.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "onmt/tensor/backend.h"

namespace onmt::testing {

// "cpu" and, if this build has CUDA, "cuda" and "cuda_fast_paths".
std::vector<std::string> devices();
// Each instruction set that the CPU has, and the other devices.
std::vector<std::string> kernel_sets();

std::unique_ptr<Backend> open_test_device(const std::string& name);

class DeviceTest : public ::testing::TestWithParam<std::string> {
 protected:
  Backend& backend() const { return *backend_; }

 private:
  std::unique_ptr<Backend> backend_ = open_test_device(GetParam());
};

#define ONMT_ON_EVERY_DEVICE(Suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::onmt::testing::devices()), \
                           [](const auto& test) { return test.param; })

}  // namespace onmt::testing
