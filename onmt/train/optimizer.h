#pragma once

#include "onmt/autograd/context.h"
#include "onmt/autograd/parameter_store.h"
#include "onmt/base/options.h"
#include "onmt/io/archive.h"
#include "onmt/tensor/optimizers/sgd.h"

namespace onmt {

struct OptimizerOptions {
  UpdateRule optim = optimizers::kSgd;
  double max_grad_norm = 5;
  double adam_beta1 = 0.9;
  double adam_beta2 = 0.999;
  double rho = 0.9;
  double weight_decay = 0.01;
  bool lazy_embeddings = true;

  void describe(OptionSet& v);

  std::string_view name() const;
  double default_rate() const;
  bool has_rates_like_adam() const { return default_rate() < 0.01; }
  // The number of moment buffers, each as large as the weights.
  Index moments() const;
};

// "1 for SGD and Adadelta, 0.1 for Adagrad, and otherwise 0.001"
std::string default_rates_in_words();

class Optimizer {
 public:
  struct Step {
    Index number;  // From 1.
    double rate;
    double gradient_scale;
    Floats loss_scale;    // Optional.
    Floats squared_norm;  // [1, 1], zero. Receives the squared norm of the unscaled gradient.
  };

  Optimizer(ParameterStore& store, const OptimizerOptions& options);

  // Clips and applies the gradient, then clears it. A gradient that is not finite changes nothing.
  void update(const Step& step);

  void store(ArchiveWriter& archive) const;
  void load(const Archive& archive);

 private:
  ParameterStore& store_;
  OptimizerOptions options_;
  Buffer mean_;
  Buffer variance_;
  Context scratch_;
};

}  // namespace onmt
