#include "onmt/models/shortlist.h"

#include <algorithm>
#include <numeric>

#include "onmt/models/lexicon.h"
#include "onmt/models/source_network.h"

namespace onmt {
namespace {

std::vector<TokenId> most_frequent(std::span<const TokenPair> pairs, Index vocabulary,
                                   Index count) {
  std::vector<Index> counts(vocabulary);
  for (const TokenPair& pair : pairs)
    for (const TokenId word : pair.target) ++counts[word];
  std::fill_n(counts.begin(), kSpecialTokens.size(), INT64_MAX);
  std::vector<TokenId> words(vocabulary);
  std::iota(words.begin(), words.end(), 0);
  std::ranges::stable_sort(words, std::greater(), [&](TokenId word) { return counts[word]; });
  words.resize(std::clamp(count, std::ssize(kSpecialTokens), vocabulary));
  return distinct(std::move(words));
}

template <class T>
std::vector<T> copy_of_array(const Archive& archive, const std::string& name) {
  const std::span<const T> values = archive.array<T>(name);
  return {values.begin(), values.end()};
}

}  // namespace

Shortlist Shortlist::learn(std::span<const TokenPair> pairs, const Codec& source,
                           const Codec& target, const Sizes& sizes) {
  Shortlist list;
  list.frequent_ = most_frequent(pairs, target.vocabulary().size(), sizes.frequent_words);
  const auto is_rare = [&](TokenId word) {
    return !std::ranges::binary_search(list.frequent_, word);
  };

  const Lexicon lexicon =
      learn_lexicon(pairs, source.vocabulary().size(), target.vocabulary().size());
  list.offsets_ = {0};
  for (TokenId word = 0; word < source.vocabulary().size(); ++word) {
    Index taken = 0;
    for (const LexiconEntry& entry : lexicon[word])
      if (is_rare(entry.word) && taken++ < sizes.translations)
        list.translations_.push_back(entry.word);
    // Names and numbers are copied, also where the training text never did that.
    const TokenId same_token = target.vocabulary().id(source.vocabulary().token(word));
    if (is_rare(same_token)) list.translations_.push_back(same_token);
    list.offsets_.push_back(std::ssize(list.translations_));
  }
  return list;
}

Shortlist Shortlist::load(const Archive& archive, const Codec& source, const Codec& target) {
  Shortlist list;
  list.frequent_ = copy_of_array<TokenId>(archive, "shortlist.frequent");
  list.offsets_ = copy_of_array<Index>(archive, "shortlist.offsets");
  list.translations_ = copy_of_array<TokenId>(archive, "shortlist.translations");

  const auto is_word = [&](TokenId id) { return id >= 0 && id < target.vocabulary().size(); };
  if (!std::ranges::all_of(list.frequent_, is_word) || list.frequent_ != distinct(list.frequent_) ||
      std::ssize(list.frequent_) <= kEnd || list.frequent_[kEnd] != kEnd ||
      !std::ranges::all_of(list.translations_, is_word) ||
      std::ssize(list.offsets_) != source.vocabulary().size() + 1 || list.offsets_[0] != 0 ||
      !std::ranges::is_sorted(list.offsets_) ||
      list.offsets_.back() != std::ssize(list.translations_))
    throw archive.damaged("its shortlist does not fit its vocabularies");
  return list;
}

void Shortlist::store(ArchiveWriter& archive) const {
  archive.add<TokenId>("shortlist.frequent", frequent_);
  archive.add<Index>("shortlist.offsets", offsets_);
  archive.add<TokenId>("shortlist.translations", translations_);
}

std::vector<TokenId> Shortlist::more_for(std::span<const TokenId> source,
                                         std::vector<TokenId> needed) const {
  std::erase_if(needed, [&](TokenId word) { return std::ranges::binary_search(frequent_, word); });
  const Ragged<TokenId> translations{translations_, offsets_};
  for (const TokenId word : source)
    needed.insert(needed.end(), translations[word].begin(), translations[word].end());
  return distinct(std::move(needed));
}

}  // namespace onmt
