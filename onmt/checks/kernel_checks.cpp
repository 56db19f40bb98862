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
      {"gemm", cases::gemm, {kLongBatch, {200, 530}}, true},
      {"weight_gradient", cases::weight_gradient, {{1100, 70}, {9, 530}, {2800, 19}}, true},
      {"move_rows", cases::move_rows, {kLongBatch}},
      {"sum_groups", cases::sum_groups, {kLongBatch}},
      {"sum_rows", cases::sum_rows, {kLongBatch}},
      {"sum_squares", cases::sum_squares, {kLongBatch}},
      {"blend", cases::blend, {kLongBatch}},
      {"dropout", cases::dropout, {kLongBatch}},
      {"activate", cases::activate, {kLongBatch}},
      {"rnn_cell", cases::rnn_cell, {{kLongBatch.rows, 1}}},
      {"layer_norm", cases::layer_norm, {{3, 2100}}},
      {"rotate", cases::rotate, {{kLongBatch.rows, 1}}},
      {"head_attention", cases::head_attention, {{2, 600}}},
      {"crf_loss", cases::crf_loss, {{600, 3}}},
      {"dot_attention", cases::dot_attention, {{3, 1100}}},
      {"additive_attention", cases::additive_attention, {{3, 1100}}},
      {"softmax_loss", cases::softmax_loss, {{70'000, 2}, kLargeVocabulary}},
      {"sampled_loss", cases::sampled_loss, {{2, 70'000}}},
      {"top_k", cases::top_k, {kLargeVocabulary}},
      {"update", cases::update, {{70'000, 1}}},
      {"adapt_loss_scale", cases::adapt_loss_scale},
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
