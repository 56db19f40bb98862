// Each optimiser as its paper states it, sharing no formula with the library.
#pragma once

#include <cmath>
#include <stdexcept>

#include "onmt/tensor/update_rules.h"

namespace onmt::testing {

inline void textbook_step(const UpdateSettings& s, double g, float& w, float& m, float& v) {
  const auto average = [](float& moment, double decay, double value) {
    moment = decay * moment + (1 - decay) * value;
  };
  const auto adam_divisor = [&] {
    average(m, s.beta1, g);
    average(v, s.beta2, g * g);
    return std::sqrt(double(v) * s.correction2) + s.epsilon;
  };
  switch (s.rule) {
    case optimizers::kSgd:
      w -= s.rate * g;
      break;
    case optimizers::kAdagrad:
      v += g * g;
      w -= s.rate * g / (std::sqrt(v) + s.epsilon);
      break;
    case optimizers::kRmsProp:
      average(v, s.beta2, g * g);
      w -= s.rate * g / (std::sqrt(v) + s.epsilon);
      break;
    case optimizers::kAdadelta: {
      average(v, s.beta2, g * g);
      const double delta = std::sqrt(m + s.epsilon) / std::sqrt(v + s.epsilon) * g;
      average(m, s.beta2, delta * delta);
      w -= s.rate * delta;
      break;
    }
    case optimizers::kMuon:  // The tests of the optimiser hold its formula for hidden matrices.
    case optimizers::kAdamW:
      w *= 1 - s.rate * s.weight_decay;
      [[fallthrough]];
    case optimizers::kAdam: {
      const double divisor = adam_divisor();
      w -= s.rate * m * s.correction1 / divisor;
      break;
    }
    case optimizers::kNadam: {
      const double divisor = adam_divisor();
      w -= s.rate * s.correction1 * (s.beta1 * m + (1 - s.beta1) * g) / divisor;
      break;
    }
    default:
      throw std::logic_error("This optimiser has no reference. Add it to textbook_optimizers.h.");
  }
}

}  // namespace onmt::testing
