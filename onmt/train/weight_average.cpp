#include "onmt/train/weight_average.h"

#include <algorithm>
#include <cmath>

namespace onmt {

void AverageOptions::describe(OptionSet& v) {
  v.group("Optimisation");
  v("average_decay", average_decay,
    "Validate and save a moving average of the weights, to which each update contributes this "
    "share, such as 0.002.",
    Range{.low = 0, .high = 0.5});
  v("average_every", average_every, "Updates between refreshes of the average.", at_least(1))
      .needs("-average_decay", [this] { return average_decay > 0; });
}

WeightAverage::WeightAverage(ParameterStore& store, const AverageOptions& options)
    : store_(store), options_(options) {
  if (!is_on()) return;
  average_ = store.zeros_like_values();
  blend_in(1);
}

void WeightAverage::after_update(Index update) {
  // Early on, the average is refreshed at every update and decays faster, so that it forgets the
  // random initial weights.
  const Index every = update > 10 * options_.average_every ? options_.average_every : 1;
  if (!is_on() || update % every != 0) return;
  const double share = std::max(options_.average_decay, 9.0 / double(update + 10));
  blend_in(1 - std::pow(1 - share, double(every)));
}

void WeightAverage::with_averaged_weights(FunctionRef<void()> use) {
  if (is_on()) store_.swap_values(average_);
  use();
  if (is_on()) store_.swap_values(average_);
}

void WeightAverage::blend_in(double share) {
  for (ParameterStore::Segment segment : store_.segments()) {
    if (share == 1) segment.frozen_cols = 0;  // Frozen weights are copied only once.
    store_.backend().blend({segment.learning(segment.part_of(store_.values())),
                            segment.learning(segment.part_of(average_)), float(share)});
  }
  store_.write_new_rows(average_);
}

}  // namespace onmt
