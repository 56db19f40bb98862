#include "onmt/text/codec.h"

#include "onmt/text/unicode.h"

namespace onmt {
namespace {

// The longest start of `piece` that is in the vocabulary, or else its first character.
std::string_view longest_known_start(std::string_view piece, const Vocabulary& vocabulary) {
  const std::string_view shortest = first_character(piece);
  while (piece.size() > shortest.size() && vocabulary.id(piece) == kUnknown) piece.remove_suffix(1);
  return piece;
}

}  // namespace

Codec::Codec(Vocabulary vocabulary, Tokenizer tokenizer)
    : vocabulary_(std::make_shared<const Vocabulary>(std::move(vocabulary))),
      tokenizer_(std::move(tokenizer)) {}

template <class Visit>
void Codec::for_each_position(std::string_view tokenized, const Visit& visit) const {
  for_each_part(tokenized, ' ', [&](std::string_view token) {
    const TokenId id = vocabulary_->id(token);
    if (id != kUnknown || !tokenizer_.has_subwords()) return visit(token, id);
    while (!token.empty()) {
      const std::string_view part = longest_known_start(token, *vocabulary_);
      visit(part, vocabulary_->id(part));
      token.remove_prefix(part.size());
    }
  });
}

EncodedText Codec::encode(std::string_view line) const {
  EncodedText text;
  for_each_position(tokenizer_.tokenize(line), [&](std::string_view token, TokenId id) {
    text.ids.push_back(id);
    text.tokens.emplace_back(token);
  });
  return text;
}

std::vector<TokenId> Codec::look_up(std::string_view tokenized) const {
  std::vector<TokenId> ids;
  ids.reserve(std::ranges::count(tokenized, ' ') + 1);
  for_each_position(tokenized, [&](std::string_view, TokenId id) { ids.push_back(id); });
  return ids;
}

std::string Codec::decode(std::span<const std::string> tokens) const {
  return tokenizer_.detokenize(tokens);
}

void Codec::store(ArchiveWriter& archive, const std::string& prefix) const {
  vocabulary_->store(archive, prefix + ".vocabulary");
  tokenizer_.store(archive, prefix);
}

Codec Codec::load(const Archive& archive, const std::string& prefix) {
  return Codec(Vocabulary::load(archive, prefix + ".vocabulary"), Tokenizer::load(archive, prefix));
}

bool Codec::operator==(const Codec& other) const {
  return vocabulary() == other.vocabulary() && tokenizer_ == other.tokenizer_;
}

}  // namespace onmt
