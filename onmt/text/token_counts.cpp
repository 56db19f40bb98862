#include "onmt/text/token_counts.h"

#include <algorithm>
#include <tuple>

#include "onmt/base/unicode.h"

namespace onmt {

void TokenCounts::add(std::span<const std::string_view> lines) {
  const Index threads = std::ssize(shards_);
  using Tokens = std::vector<std::string_view>;
  std::vector<std::vector<Tokens>> routed(threads, std::vector<Tokens>(threads));  // [slice, shard]

  pool_->for_each(threads, [&](Index slice) {
    for (Index i = slice; i < std::ssize(lines); i += threads)
      for_each_part(lines[i], ' ', [&](std::string_view token) {
        routed[slice][shard_of(token)].push_back(token);
      });
  });
  pool_->for_each(threads, [&](Index shard) {
    for (const std::vector<Tokens>& slice : routed)
      for (const std::string_view token : slice[shard]) shards_[shard].add(token, 1);
  });
}

void TokenCounts::add_characters() {
  TokenTable characters;
  for (const Shard& shard : shards_)
    for (Index i = 0; i < shard.tokens.size(); ++i)
      for_each_character(shard.tokens[i], [&](std::string_view one) { characters.insert(one); });
  for (Index i = 0; i < characters.size(); ++i)
    shards_[shard_of(characters[i])].add(characters[i], 0);
}

Vocabulary TokenCounts::vocabulary(const VocabularyLimits& limits) const {
  struct Entry {
    Index count;
    std::string_view token;
  };
  std::vector<Entry> entries;
  for (const Shard& shard : shards_)
    for (Index i = 0; i < shard.tokens.size(); ++i)
      if (shard.counts[i] >= limits.min_frequency &&
          std::ranges::count(kSpecialTokens, shard.tokens[i]) == 0)
        entries.push_back({shard.counts[i], shard.tokens[i]});
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return std::tie(b.count, a.token) < std::tie(a.count, b.token);
  });
  if (limits.size > 0 && limits.size < std::ssize(entries)) entries.resize(limits.size);

  std::vector<std::string> words;
  words.reserve(entries.size());
  for (const Entry& entry : entries) words.emplace_back(entry.token);
  return Vocabulary(words);
}

// Uses the hash's high bits, because a shard's hash table uses the low bits.
Index TokenCounts::shard_of(std::string_view token) const {
  return Index((std::hash<std::string_view>()(token) >> 32) * shards_.size() >> 32);
}

}  // namespace onmt
