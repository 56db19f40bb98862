#include "onmt/checks/gradient_check.h"

#include <algorithm>
#include <cmath>

namespace onmt::checks {
namespace {

// In single precision a smaller step would drown in the rounding of the loss.
constexpr float kStep = 1.F / 64;
constexpr double kAbsoluteTolerance = 1e-3;
constexpr double kRelativeTolerance = 1e-2;

double central_difference(ParameterStore& store, LossFunction loss, const Parameter& p, Index i) {
  const Floats element{p.value().data + i, 1, 1};
  const float value = download(store.backend(), element)[0];
  const auto set = [&](float to) {
    upload(store.backend(), element, {&to, 1});
    store.values_changed();
  };
  set(value + kStep);
  const double above = loss_and_gradients(store, loss);
  set(value - kStep);
  const double below = loss_and_gradients(store, loss);
  set(value);
  return (above - below) / (2 * kStep);
}

// The largest element, which shows a wrong scale best, then others spread evenly.
std::vector<Index> sample_of(const std::vector<float>& gradient, Index samples) {
  const Index size = std::ssize(gradient);
  std::vector<Index> sample = {
      std::ranges::max_element(gradient, {}, [](float g) { return std::abs(g); }) -
      gradient.begin()};
  const Index others = std::min(samples - 1, size);
  for (Index i = 0; i < others; ++i) sample.push_back((2 * i + 1) * size / (2 * others));
  return sample;
}

}  // namespace

double loss_and_gradients(ParameterStore& store, LossFunction loss, SoftmaxLoss::Column column) {
  for (const auto& segment : store.segments()) clear(store.backend(), segment.gradient);
  Context ctx(store.backend(), Context::Mode::training);
  const Floats losses = loss(ctx);
  ctx.backward();
  const HostCopy results(store.backend(), losses);
  double sum = 0;
  for (Index row = 0; row < results.rows; ++row) sum += results(row, column);
  return sum;
}

std::vector<float> dense_gradient(Backend& backend, const Parameter& parameter) {
  std::vector<float> rows = download(backend, parameter.grad());
  if (parameter.kind() != Parameter::Kind::table) return rows;
  const Index cols = parameter.cols();
  std::vector<float> dense(parameter.rows() * cols);
  auto row = rows.begin();
  for (const std::int32_t id : download(backend, parameter.selected_ids())) {
    std::copy_n(row, cols, dense.begin() + id * cols);
    row += cols;
  }
  return dense;
}

std::optional<std::string> check_gradients(ParameterStore& store, LossFunction loss,
                                           Index samples) {
  for (const Parameter& p : store.parameters()) {
    loss_and_gradients(store, loss);
    const std::vector<float> gradient = dense_gradient(store.backend(), p);
    for (const Index i : sample_of(gradient, samples)) {
      const double expected = central_difference(store, loss, p, i);
      if (!(std::abs(gradient[i] - expected) <=
            kAbsoluteTolerance + kRelativeTolerance * std::abs(expected)))
        return fmt::format("the gradient of {}[{}] is {}, and finite differences give {}", p.name(),
                           i, gradient[i], expected);
    }
  }
  return std::nullopt;
}

}  // namespace onmt::checks
