#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/autograd/context.h"
#include "onmt/autograd/parameter_store.h"
#include "onmt/base/function_ref.h"

namespace onmt::checks {

// Builds a graph in training mode, and returns softmax_loss's results.
using LossFunction = FunctionRef<Floats(Context&)>;

// Runs `loss` forward and backward, from cleared gradients. Returns the sum of one column.
double loss_and_gradients(ParameterStore& store, LossFunction loss,
                          SoftmaxLoss::Column column = SoftmaxLoss::kLoss);

// Downloads a gradient. An embedding table's sparse gradient is expanded to the table's shape.
std::vector<float> dense_gradient(Backend& backend, const Parameter& parameter);

// Compares up to `samples` elements of each parameter's gradient with central differences, and
// describes the first that disagrees.
std::optional<std::string> check_gradients(ParameterStore& store, LossFunction loss, Index samples);

}  // namespace onmt::checks
