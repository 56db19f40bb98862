#include "onmt/preprocess/pair_filter.h"

#include "onmt/base/checksum.h"
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/random.h"
#include "onmt/text/tokenizer.h"

namespace onmt {
namespace {

constexpr Index kMaxDefaultHoldOut = 1000;
constexpr Index kSentencesPerHeldOut = 20;

std::uint64_t hash_of_both(const SentencePair& pair) {
  return Random(pair.hashes[kSource], pair.hashes[kTarget]).next();
}

}  // namespace

void FilterOptions::describe(OptionSet& v) {
  v.group("Filters");
  v("filter_duplicates", filter_duplicates,
    "Drop training pairs that repeat an earlier pair. It takes 40 bytes of memory a pair.");
  v("filter_untranslated", filter_untranslated,
    "Drop training pairs whose target equals their source.");
  v("max_length_ratio", max_length_ratio,
    "Drop pairs in which one side has over this many times the tokens of the other; 0 drops none.",
    at_least(0));
  v("check_plength", check_plength, "Drop pairs whose sides differ in length.");
}

void hash_sides(SentencePair& pair) {
  for (const Side side : kSides) pair.hashes[side] = Checksum::of(normalized(pair.text[side]));
  if (!pair.frames.empty())
    pair.hashes[kSource] = Checksum().add(std::as_bytes(std::span(pair.frames))).value();
}

bool PairFilter::accepts(const SentencePair& pair) {
  if (options_.filter_untranslated && pair.hashes[kSource] == pair.hashes[kTarget]) {
    report_.drop(Drop::untranslated);
    return false;
  }
  const bool is_new = !options_.filter_duplicates || seen_.insert(hash_of_both(pair)).second;
  if (!is_new) report_.drop(Drop::duplicate);
  return is_new;
}

void OverlapCheck::add_valid(const SentencePair& pair) {
  not_in_train_.emplace(hash_of_both(pair), pair.line);
  ++valid_;
}

void OverlapCheck::add_train(const SentencePair& pair) {
  while (const auto entry = not_in_train_.extract(hash_of_both(pair)))
    in_train_.insert(entry.mapped());
}

void OverlapCheck::log() const {
  if (in_train_.empty()) return;
  const bool matters = 100 * std::ssize(in_train_) >= valid_;
  log::write(
      matters ? log::Level::warning : log::Level::info,
      fmt::format(
          "{} of {} validation pairs are in the training data too, the first on line {}.{}",
          in_train_.size(), valid_, *in_train_.begin(),
          matters ? " Validation will flatter the model: remove them from one of the two." : ""));
}

void HoldOut::consider(const SentencePair& pair) {
  // Keeps the lowest hashes: enough for choose() to tell whether sentences remain for training.
  const Index kept = size_ > 0 ? size_ + 1 : kMaxDefaultHoldOut * kSentencesPerHeldOut;
  if (std::ssize(lowest_) == kept && pair.hashes[kSource] > *lowest_.rbegin()) return;
  lowest_.insert(pair.hashes[kSource]);
  if (std::ssize(lowest_) > kept) lowest_.erase(*lowest_.rbegin());
}

void HoldOut::choose() {
  const Index size =
      size_ > 0 ? size_ : std::max<Index>(std::ssize(lowest_) / kSentencesPerHeldOut, 1);
  if (size >= std::ssize(lowest_))
    throw InputError(
        "{} different sentences are too few to hold {} out for validation. Give more text, or "
        "validation files.",
        lowest_.size(), size);
  lowest_.erase(std::next(lowest_.begin(), size), lowest_.end());
  highest_ = *lowest_.rbegin();
}

}  // namespace onmt
