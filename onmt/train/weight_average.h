#pragma once

#include "onmt/autograd/parameter_store.h"
#include "onmt/base/function_ref.h"
#include "onmt/base/options.h"

namespace onmt {

struct AverageOptions {
  double average_decay = 0;
  Index average_every = 1;

  void describe(OptionSet& v);
};

// An exponential moving average of the weights, which is validated and saved in their place.
// Without -average_decay, values() are the weights themselves.
class WeightAverage {
 public:
  // Starts from the store's values.
  WeightAverage(ParameterStore& store, const AverageOptions& options);

  bool is_on() const { return options_.average_decay > 0; }
  const Buffer& values() const { return is_on() ? average_ : store_.values(); }

  void after_update(Index update);

  // Calls `use` while the model has the averaged weights.
  void with_averaged_weights(FunctionRef<void()> use);

 private:
  void blend_in(double share);

  ParameterStore& store_;
  AverageOptions options_;
  Buffer average_;
};

}  // namespace onmt
