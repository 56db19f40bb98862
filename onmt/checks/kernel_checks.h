// The conformance suite: every kernel at awkward sizes, run on two back ends and compared.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onmt/checks/workbench.h"

namespace onmt::checks {

struct Size {
  Index rows;
  Index cols;
};

inline constexpr Size kLongBatch = {Index{24} * 5000, 3};
inline constexpr Size kLargeVocabulary = {2, 300'000};

struct KernelCheck {
  std::string name;
  void (*run)(Workbench&, Size);
  std::vector<Size> large_sizes;  // Beyond the awkward ones that every kernel gets.
  bool is_product = false;        // Matrix products depend on the back end's precision.
};

std::vector<KernelCheck> general_checks();   // In kernel_cases.cpp.
std::vector<KernelCheck> sequence_checks();  // In sequence_cases.cpp.
// Both of those lists.
const std::vector<KernelCheck>& kernel_checks();

// Describes the first disagreement, if there is one. `tolerance` is relative, or absolute below 1.
std::optional<std::string> compare(const KernelCheck& check, Backend& tested, Backend& reference,
                                   bool includes_large_sizes, double tolerance = 1e-4);

std::optional<std::string> first_difference(std::span<const float> actual,
                                            std::span<const float> expected, double tolerance);

// The error that the back end's precision allows in a sum of products of numbers below 1.
double tolerance_for(const Backend& backend);

}  // namespace onmt::checks
