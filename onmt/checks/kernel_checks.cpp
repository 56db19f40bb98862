#include "onmt/checks/kernel_checks.h"

#include <cmath>

namespace onmt::checks {
namespace {

std::vector<float> results_of(const KernelCheck& check, Backend& backend, Size size) {
  Workbench bench(backend);
  check.run(bench, size);
  return bench.read_back();
}

bool agree(float actual, float expected, double tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= tolerance * std::max(1.F, std::abs(expected));
}

}  // namespace

const std::vector<KernelCheck>& kernel_checks() {
  static const std::vector<KernelCheck> checks = [] {
    std::vector<KernelCheck> all = general_checks();
    for (const KernelCheck& check : sequence_checks()) all.push_back(check);
    return all;
  }();
  return checks;
}

std::optional<std::string> compare(const KernelCheck& check, Backend& tested, Backend& reference,
                                   bool includes_large_sizes, double tolerance) {
  std::vector<Size> sizes = {{0, 7}, {1, 1}, {7, 129}, {129, 7}, {2, 16}, {5, 64}, {12, 45}};
  if (includes_large_sizes)
    sizes.insert(sizes.end(), check.large_sizes.begin(), check.large_sizes.end());
  for (const Size size : sizes) {
    const std::vector<float> expected = results_of(check, reference, size);
    if (const auto found = first_difference(results_of(check, tested, size), expected, tolerance))
      return fmt::format("at {} by {}, {}", size.rows, size.cols, *found);
  }
  return std::nullopt;
}

std::optional<std::string> first_difference(std::span<const float> actual,
                                            std::span<const float> expected, double tolerance) {
  require(actual.size() == expected.size(), "the results differ in number");
  for (std::size_t i = 0; i < expected.size(); ++i)
    if (!agree(actual[i], expected[i], tolerance))
      return fmt::format("value {} is {} and should be {}.", i, actual[i], expected[i]);
  return std::nullopt;
}

// Operands keep 11 significant bits in tf32 and fp16, and 8 in bf16; a few hundred are summed.
double tolerance_for(const Backend& backend) {
  const Precision precision = backend.mode().precision;
  return precision == Precision::fp32 ? 1e-4 : precision == Precision::bf16 ? 0.16 : 0.02;
}

}  // namespace onmt::checks
