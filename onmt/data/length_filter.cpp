#include "onmt/data/length_filter.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"

namespace onmt {
namespace {

constexpr double kTolerableLoss = 0.1;

Index token_count(const std::string& tokenized) { return std::ranges::count(tokenized, ' ') + 1; }

}  // namespace

bool LengthFilter::accepts(const SentencePair& pair) {
  if (pair.text[kSource].empty() || pair.text[kTarget].empty()) return report_.drop(Drop::empty);
  const Index source = token_count(pair.text[kSource]);
  const Index target = token_count(pair.text[kTarget]);
  if (most_ratio_ > 0 &&
      double(std::max(source, target)) > most_ratio_ * double(std::min(source, target)))
    return report_.drop(Drop::length_ratio);
  const bool fits = source <= limits_[kSource] && target <= limits_[kTarget];
  ++pairs_by_length_[std::max(source, target)];
  ++seen_;
  if (!fits) ++dropped_;
  return fits || report_.drop(Drop::too_long);
}

void LengthFilter::check_losses() const {
  if (seen_ == 0)
    throw InputError("Nothing is left to train on: dropped {}. Loosen the filters.",
                     report_.drops());
  if (dropped_ <= kTolerableLoss * seen_) return;
  const std::string message = fmt::format(
      "{} of {} training pairs are too long (limits: {} source and {} target tokens). "
      "-seq_length {} would keep at least 99% of the pairs.",
      dropped_, seen_, limits_[kSource], limits_[kTarget], limit_keeping(0.99));
  if (dropped_ == seen_) throw InputError("Nothing is left to train on: {}", message);
  log::warning("{}", message);
}

Index LengthFilter::limit_keeping(double share) const {
  Index kept = 0;
  for (const auto& [length, pairs] : pairs_by_length_) {
    kept += pairs;
    if (kept >= share * seen_) return length;
  }
  return 0;
}

}  // namespace onmt
