#include "onmt/preprocess/drift_detector.h"

#include <algorithm>
#include <cmath>

namespace onmt {
namespace {

constexpr double kTypicalMismatch = 0.08;  // Of log lengths. It caps the gain from a chance match.
constexpr double kPenaltyPerLine = 0.2;
constexpr double kMaxGain = 1;
constexpr double kThreshold = 25;
constexpr double kThresholdAtEnd = 12;
constexpr Index kRatioMemory = 300;  // In lines. Concatenated corpora may differ in length ratio.

}  // namespace

void DriftDetector::add(const SentencePair& pair) {
  if (first_) return;
  std::shift_right(recent_.begin(), recent_.end(), 1);
  Line& now = recent_[0];
  now.number = pair.line;
  for (const Side side : kSides)
    now.log_lengths[side] = std::log(double(pair.text[side].size() + 2));
  const auto ratio = [](const Line& source, const Line& target) {
    return target.log_lengths[kTarget] - source.log_lengths[kSource];
  };
  ++lines_;
  mean_ratio_ += (ratio(now, now) - mean_ratio_) / double(std::min(lines_, kRatioMemory));
  const auto cost = [&](const Line& source, const Line& target) {
    return std::log(std::abs(ratio(source, target) - mean_ratio_) + kTypicalMismatch);
  };

  const double unshifted = cost(now, now);
  for (Index shift = -kMaxShift; shift <= kMaxShift; ++shift) {
    if (shift == 0 || std::abs(shift) >= lines_) continue;
    const Line& earlier = recent_[std::abs(shift)];
    const double gain = unshifted - (shift > 0 ? cost(earlier, now) : cost(now, earlier));
    Evidence& evidence = by_shift_[shift + kMaxShift];
    if (evidence.sum == 0) evidence.start = earlier.number;
    evidence.sum = std::max(evidence.sum + gain, 0.0);
    evidence.certainty =
        std::max(evidence.certainty + std::clamp(gain, -kMaxGain, kMaxGain) - kPenaltyPerLine, 0.0);
    if (evidence.certainty > kThreshold) first_ = {evidence.start, shift};
  }
}

std::optional<DriftDetector::Drift> DriftDetector::found() const {
  const auto strongest = std::ranges::max_element(by_shift_, {}, &Evidence::certainty);
  if (first_ || strongest->certainty < kThresholdAtEnd) return first_;
  return Drift{strongest->start, strongest - by_shift_.begin() - kMaxShift};
}

}  // namespace onmt
