#pragma once

#include <memory>
#include <string>

#include "onmt/tensor/backend.h"

namespace onmt::cpu {

// A CpuBackend that times its kernels. At its end it appends a line for each to the file at `path`:
// the name, what it multiplies, calls, seconds times threads, operations and bytes, between tabs.
std::unique_ptr<Backend> make_profiled_backend(const std::string& path, Index threads,
                                               Precision precision);

}  // namespace onmt::cpu
