// The one place that names concrete back ends.
#pragma once

#include <memory>

#include "onmt/base/options.h"
#include "onmt/tensor/backend.h"

namespace onmt {

struct DeviceOptions {
  Index threads = 0;

  void describe(OptionSet& v);
};

std::unique_ptr<Backend> open_device(const DeviceOptions& options);

}  // namespace onmt
