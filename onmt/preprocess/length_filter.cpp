#include "onmt/preprocess/length_filter.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"

namespace onmt {
namespace {

constexpr double kTolerableLoss = 0.1;
constexpr double kTolerableLossByDefault = 0.02;

Index token_count(const std::string& tokenized) { return std::ranges::count(tokenized, ' ') + 1; }

}  // namespace

LengthFilter::Verdict LengthFilter::judge(const SentencePair& pair) {
  if (pair.text[kSource].empty() || pair.text[kTarget].empty()) {
    report_.drop(Drop::empty);
    return Verdict::drop;
  }
  const Index source = token_count(pair.text[kSource]);
  const Index target = token_count(pair.text[kTarget]);
  if (max_ratio_ > 0 &&
      double(std::max(source, target)) > max_ratio_ * double(std::min(source, target))) {
    report_.drop(Drop::length_ratio);
    return Verdict::drop;
  }
  ++pairs_by_length_[std::max(source, target)];
  ++seen_;
  if (fits(pair, kDefaultLimit)) return Verdict::keep;
  if (fits(pair, kMaxAutomaticLimit)) return Verdict::wait;
  drop_as_too_long();
  return Verdict::drop;
}

void LengthFilter::choose_limits() {
  chosen_limit_ = std::clamp(limit_keeping(0.99), kDefaultLimit, kMaxAutomaticLimit);
  if (chosen_limit_ > kDefaultLimit && (!given_[kSource] || !given_[kTarget]))
    log::info("The pairs are long, so the limit is {} tokens. -seq_length sets another.",
              chosen_limit_);
}

bool LengthFilter::fits(const SentencePair& pair, Index limit_unless_given) const {
  return std::ranges::all_of(kSides, [&](Side side) {
    const Index limit = given_[side].value_or(limit_unless_given);
    return std::ssize(pair.text[side]) < limit || token_count(pair.text[side]) <= limit;
  });
}

void LengthFilter::drop_as_too_long() {
  ++dropped_;
  report_.drop(Drop::too_long);
}

void LengthFilter::check_losses() const {
  if (seen_ == 0)
    throw InputError("Nothing is left to train on: dropped {}. Loosen the filters.",
                     report_.drops());
  const bool is_given = given_[kSource] || given_[kTarget];
  if (dropped_ <= (is_given ? kTolerableLoss : kTolerableLossByDefault) * seen_) return;
  const std::string message = fmt::format(
      "{} of {} training pairs are too long (limits: {} source and {} target tokens). "
      "-seq_length {} would keep at least 99% of the pairs.",
      dropped_, seen_, given_[kSource].value_or(chosen_limit_),
      given_[kTarget].value_or(chosen_limit_), limit_keeping(0.99));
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
