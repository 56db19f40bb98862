#include "onmt/data/corpora.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/data/recoder.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"

namespace onmt {

namespace {

bool is_tagged(const Dataset& data) {
  const Codec& source = data.source_codec();
  std::string start;  // A tag that the vocabulary lacks is split over several tokens.
  const std::vector<TokenPair> first = data.train_pairs(0, 1);
  for (const TokenId id : first[0].source) start += source.vocabulary().token(id);
  return !leading_tag(start.substr(start.starts_with(kWordMark) ? kWordMark.size() : 0)).empty();
}

// Returns `codec` extended by the language tags of `other`. Refuses a mix of untagged languages.
Codec joined(const Codec& codec, const Dataset& first, const Dataset& other, Side side) {
  const std::string& expected = codec.language();
  const std::string& found = other.codecs()[side].language();
  const bool is_mixed = languages_differ(expected, found);
  if (is_mixed && expected != kMultipleLanguages && found != kMultipleLanguages &&
      !(is_tagged(first) && is_tagged(other)))
    throw InputError(
        "The {} language of '{}' is {}, and that of '{}' is {}. Mix data of one language pair. "
        "For one model of several, start each source line with a tag such as >>fr<<.",
        kSideNames[side], first.path(), expected, other.path(), found);
  const bool takes_tags = keeps_text(codec) && (side == kSource || first.shares_vocabulary());
  return (takes_tags ? with_tags(codec, other.source_codec().tokenizer().tags()) : codec)
      .with_language(is_mixed ? kMultipleLanguages : expected);
}

}  // namespace

Corpora::Corpora(const std::vector<std::string>& names, Index small_bytes) {
  for (const std::string& name : names) datasets_.emplace_back(name, small_bytes);
  if (datasets_.size() == 1) return;
  BySide<Codec> codecs = first().codecs();
  for (const Dataset& data : datasets_)
    for (const Side side : kSides) codecs[side] = joined(codecs[side], first(), data, side);
  for (const Dataset& data : datasets_) {
    if (!data.can_recode(codecs))
      throw InputError(
          "'{0}' and '{1}' have different vocabularies. Prepare the second with 'onmt-preprocess "
          "-vocab_from {0}'.",
          first().path(), data.path());
    if (data.target_codec().tokenizer().parts().subwords !=
        codecs[kTarget].tokenizer().parts().subwords)
      log::warning("'{}' is split again with the subwords of '{}', which were not learned from it.",
                   data.path(), first().path());
  }
  recode(codecs);
}

bool Corpora::can_recode(const BySide<Codec>& codecs) const {
  return std::ranges::all_of(datasets_,
                             [&](const Dataset& data) { return data.can_recode(codecs); });
}

void Corpora::recode(const BySide<Codec>& codecs) {
  for (Dataset& data : datasets_) data.recode(codecs);
}

std::vector<TokenPair> Corpora::sample(Index count) const {
  const Index stride = ceil_div(train_size(), count);
  std::vector<TokenPair> pairs;
  for (const Dataset& data : datasets_) {
    // Runs of consecutive pairs touch fewer pages of the file than single pairs would.
    constexpr Index kRunLength = 50;
    for (Index first = 0; first < data.train_size(); first += kRunLength * stride)
      for (TokenPair& pair :
           data.train_pairs(first, std::min(kRunLength, data.train_size() - first)))
        pairs.push_back(std::move(pair));
  }
  return pairs;
}

Index Corpora::train_size() const {
  Index pairs = 0;
  for (const Dataset& data : datasets_) pairs += data.train_size();
  return pairs;
}

std::string Corpora::fingerprint() const {
  std::string joined;
  for (const Dataset& data : datasets_) joined += (joined.empty() ? "" : "+") + data.fingerprint();
  return joined;
}

void Corpora::check_integrity(bool waits) const {
  for (const Dataset& data : datasets_) data.check_integrity(waits);
}

}  // namespace onmt
