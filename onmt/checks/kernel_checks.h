// The conformance suite: every kernel at awkward sizes, run on two back ends and compared.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onmt/checks/workbench.h"

namespace onmt::checks {

struct Size {
  Index rows;
  Index cols;
};

struct KernelCheck {
  std::string name;
  void (*run)(Workbench&, Size);
  std::vector<Size> large_sizes;  // Beyond the awkward ones that every kernel gets.
};

const std::vector<KernelCheck>& kernel_checks();

// Describes the first disagreement, if there is one. `tolerance` is relative, or absolute below 1.
std::optional<std::string> compare(const KernelCheck& check, Backend& tested, Backend& reference,
                                   bool includes_large_sizes, double tolerance = 1e-4);

}  // namespace onmt::checks
