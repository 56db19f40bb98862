#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/base/function_ref.h"
#include "onmt/base/index.h"

namespace onmt {

struct Finding {
  std::string device;
  std::string check;
  std::optional<std::string> fault;
};

using FindingSink = FunctionRef<void(const Finding&)>;

// Each kernel of each instruction set against the portable one, and a model's gradients.
void examine_cpu(bool is_thorough, FindingSink report);

// Each kernel against the CPU's, a model's gradients, each precision that the GPU has, graphs and
// persistent kernels. Throws GpuUnavailable.
void examine_gpu(Index gpuid, bool is_thorough, FindingSink report);

}  // namespace onmt
