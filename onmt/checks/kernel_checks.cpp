#include "onmt/checks/kernel_checks.h"

#include <cmath>

#include "onmt/checks/kernel_cases.h"

namespace onmt::checks {
namespace {

constexpr Size kLongBatch = {Index{24} * 5000, 3};
constexpr Size kLargeVocabulary = {2, 300'000};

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
  static const std::vector<KernelCheck> checks = {
      {"gemm", cases::gemm, {kLongBatch, {200, 530}}},
      {"weight_gradient", cases::weight_gradient, {{1100, 70}, {9, 530}}},
      {"move_rows", cases::move_rows, {kLongBatch}},
      {"sum_groups", cases::sum_groups, {kLongBatch}},
      {"sum_rows", cases::sum_rows, {kLongBatch}},
      {"sum_squares", cases::sum_squares, {kLongBatch}},
      {"blend", cases::blend, {kLongBatch}},
      {"dropout", cases::dropout, {kLongBatch}},
      {"tanh", cases::tanh, {kLongBatch}},
      {"lstm_cell", cases::lstm_cell, {kLongBatch}},
      {"dot_attention", cases::dot_attention, {{3, 1100}}},
      {"additive_attention", cases::additive_attention, {{3, 1100}}},
      {"softmax_loss", cases::softmax_loss, {{70'000, 2}, kLargeVocabulary}},
      {"top_k", cases::top_k, {kLargeVocabulary}},
      {"update", cases::update, {{70'000, 1}}},
  };
  return checks;
}

std::optional<std::string> compare(const KernelCheck& check, Backend& tested, Backend& reference,
                                   bool includes_large_sizes, double tolerance) {
  std::vector<Size> sizes = {{0, 7}, {1, 1}, {7, 129}, {129, 7}, {2, 16}, {5, 64}, {12, 45}};
  if (includes_large_sizes)
    sizes.insert(sizes.end(), check.large_sizes.begin(), check.large_sizes.end());
  for (const Size size : sizes) {
    const std::vector<float> expected = results_of(check, reference, size);
    const std::vector<float> actual = results_of(check, tested, size);
    for (std::size_t i = 0; i < expected.size(); ++i)
      if (!agree(actual[i], expected[i], tolerance))
        return fmt::format("at {} by {}, value {} is {} and should be {}", size.rows, size.cols, i,
                           actual[i], expected[i]);
  }
  return std::nullopt;
}

}  // namespace onmt::checks
