#include "onmt/autograd/context.h"

#include <algorithm>

namespace onmt {

Context& Context::inner() {
  if (!inner_) inner_ = std::make_unique<Context>(backend_, mode_);
  peak_ = footprint();
  inner_->reset(mode_);
  inner_->observers.on_result = observers.on_result;
  inner_->loss_scale = loss_scale;
  return *inner_;
}

void Context::defer_sum(const SumRows& sum) {
  const auto has_its_total = [&](const SumRows& other) {
    return other.total.data == sum.total.data;
  };
  if (std::ranges::any_of(deferred_sums_, has_its_total)) finish_sums();
  deferred_sums_.push_back(sum);
}

void Context::finish_sums() {
  if (!deferred_sums_.empty()) backend_.sum_rows_of_each({deferred_sums_});
  deferred_sums_.clear();
}

void Context::Footprint::grow_to(const Footprint& other) {
  for (Index Footprint::* part : {&Footprint::values, &Footprint::gradients,
                                  &Footprint::inner_values, &Footprint::inner_gradients})
    this->*part = std::max(this->*part, other.*part);
}

Context::Footprint Context::footprint() const {
  Footprint now{values_.used(), gradients_.used(), peak_.inner_values, peak_.inner_gradients};
  if (inner_) now.grow_to({0, 0, inner_->values_.used(), inner_->gradients_.used()});
  return now;
}

void Context::reserve(const Footprint& footprint) {
  values_.reserve(footprint.values);
  gradients_.reserve(footprint.gradients);
  if (footprint.inner_values > 0)
    inner().reserve({footprint.inner_values, footprint.inner_gradients});
}

}  // namespace onmt
