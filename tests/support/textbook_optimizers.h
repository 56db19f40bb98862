// Each optimiser as its paper states it, sharing no code with the library.
#pragma once

#include <cmath>

#include "onmt/tensor/kernels.h"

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
    case UpdateRule::sgd:
      w -= s.rate * g;
      break;
    case UpdateRule::adagrad:
      v += g * g;
      w -= s.rate * g / (std::sqrt(v) + s.epsilon);
      break;
    case UpdateRule::rmsprop:
      average(v, s.beta2, g * g);
      w -= s.rate * g / (std::sqrt(v) + s.epsilon);
      break;
    case UpdateRule::adadelta: {
      average(v, s.beta2, g * g);
      const double delta = std::sqrt(m + s.epsilon) / std::sqrt(v + s.epsilon) * g;
      average(m, s.beta2, delta * delta);
      w -= s.rate * delta;
      break;
    }
    case UpdateRule::adamw:
      w *= 1 - s.rate * s.weight_decay;
      [[fallthrough]];
    case UpdateRule::adam: {
      const double divisor = adam_divisor();
      w -= s.rate * m * s.correction1 / divisor;
      break;
    }
    case UpdateRule::nadam: {
      const double divisor = adam_divisor();
      w -= s.rate * s.correction1 * (s.beta1 * m + (1 - s.beta1) * g) / divisor;
      break;
    }
  }
}

}  // namespace onmt::testing
