#include "onmt/train/time_fit.h"

#include <algorithm>
#include <array>

namespace onmt {

void TimeFit::add_update(Index target_tokens) {
  ++updates_;
  tokens_ += target_tokens;
}

Index TimeFit::updates_left(Communicator& communicator) const {
  // The cost of a target token, relative to training on it.
  constexpr double kValidationCost = 0.6;
  constexpr double kTranslationCost = 3;
  const double limit = clock_.time_limit().value();
  const double validation =
      kValidationCost * valid_tokens_ * training_.seconds() / double(std::max<Index>(tokens_, 1));
  // The translation is left out rather than take more than a tenth of the time.
  const double translation = translates_ ? validation * kTranslationCost / kValidationCost : 0;
  const double reserved = validation +
                          std::max(translation < 0.1 * limit ? translation : 0, 0.01 * limit) +
                          0.01 * limit;
  const double seconds_left = std::max(limit - reserved - clock_.seconds(), 0.0);
  std::array left = {
      communicator.is_leader() ? seconds_left / training_.seconds() * double(updates_) : 0.0};
  communicator.sum(left);
  return Index(std::min(left[0], 1e15));
}

}  // namespace onmt
