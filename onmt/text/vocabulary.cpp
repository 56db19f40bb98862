#include "onmt/text/vocabulary.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/archive.h"

namespace onmt {

Vocabulary::Vocabulary(const std::vector<std::string>& words) {
  start(std::ssize(words));
  for (const std::string& word : words)
    require(!word.empty() && word.find('\n') == std::string::npos && add(word),
            "the word '{}' is empty, broken over lines, special or repeated", word);
}

TokenId Vocabulary::id(std::string_view token) const {
  const Index number = tokens_.find(token).value_or(kUnknown);
  return number < std::ssize(kSpecialTokens) ? kUnknown : TokenId(number);
}

std::string_view Vocabulary::token(TokenId id) const {
  require(id >= 0 && id < size(), "id {} is outside a vocabulary of {}", id, size());
  return tokens_[id];
}

Vocabulary Vocabulary::followed_by(const std::vector<std::string>& words) const {
  Vocabulary longer = *this;
  for (const std::string& word : words) longer.add(word);
  return longer;
}

bool Vocabulary::starts_with(const Vocabulary& other) const {
  if (other.size() > size()) return false;
  for (Index id = 0; id < other.size(); ++id)
    if (tokens_[id] != other.tokens_[id]) return false;
  return true;
}

void Vocabulary::store(ArchiveWriter& archive, const std::string& name) const {
  std::string lines;
  for (Index id = kSpecialTokens.size(); id < size(); ++id) lines.append(tokens_[id]) += '\n';
  archive.add_text(name, std::move(lines));
}

Vocabulary Vocabulary::load(const Archive& archive, const std::string& name) {
  const std::string_view lines = archive.text(name);
  Vocabulary vocabulary;
  vocabulary.start(std::ranges::count(lines, '\n'));
  for_each_part(lines, '\n', [&](std::string_view word) {
    if (!vocabulary.add(word)) throw archive.damaged(fmt::format("'{}' repeats a word", name));
  });
  return vocabulary;
}

void Vocabulary::start(Index word_count) {
  tokens_ = TokenTable(std::ssize(kSpecialTokens) + word_count);
  for (const std::string_view special : kSpecialTokens) tokens_.insert(special);
}

bool Vocabulary::add(std::string_view word) {
  const Index next_id = size();
  return tokens_.insert(word) == next_id;
}

}  // namespace onmt
