#include "onmt/text/codec.h"

#include "onmt/base/unicode.h"
#include "onmt/io/archive.h"
#include "onmt/text/features.h"

namespace onmt {
namespace {

// The longest prefix of `piece` that is in the vocabulary, or else its first character.
std::string_view longest_known_prefix(std::string_view piece, const Vocabulary& vocabulary) {
  constexpr std::size_t kMaxPieceBytes = 256;
  const std::string_view shortest = first_character(piece);
  piece = piece.substr(0, kMaxPieceBytes);
  while (piece.size() > shortest.size() && vocabulary.id(piece) == kUnknown) piece.remove_suffix(1);
  return piece;
}

// The characters before the first one that is in the vocabulary.
std::string_view unknown_prefix(std::string_view piece, const Vocabulary& vocabulary) {
  std::size_t size = 0;
  while (size < piece.size() && vocabulary.id(first_character(piece.substr(size))) == kUnknown)
    size += first_character(piece.substr(size)).size();
  return piece.substr(0, size);
}

}  // namespace

Codec::Codec(Vocabulary vocabulary, Tokenizer tokenizer, FeatureVocabularies features,
             InputForm form)
    : vocabulary_(std::make_shared<const Vocabulary>(std::move(vocabulary))),
      tokenizer_(std::move(tokenizer)),
      features_(std::make_shared<const FeatureVocabularies>(std::move(features))),
      form_(std::move(form)) {
  require(std::ssize(features_->list) == tokenizer_.features(), "each feature needs a vocabulary");
}

Codec Codec::with_vocabulary(Vocabulary vocabulary) const {
  Codec copy = *this;
  copy.vocabulary_ = std::make_shared<const Vocabulary>(std::move(vocabulary));
  return copy;
}

Codec Codec::with_tokenizer(Tokenizer tokenizer) const {
  Codec copy = *this;
  copy.tokenizer_ = std::move(tokenizer);
  return copy;
}

Codec Codec::with_form(InputForm form) const {
  Codec copy = *this;
  copy.form_ = std::move(form);
  return copy;
}

Codec Codec::with_language(std::string language) const {
  Codec copy = *this;
  copy.language_ = std::move(language);
  return copy;
}

Codec Codec::with_prompts(PromptTemplates prompts) const {
  Codec copy = *this;
  copy.prompts_ = std::make_shared<const PromptTemplates>(std::move(prompts));
  return copy;
}

Codec Codec::with_truecaser(Truecaser truecaser) const {
  Codec copy = *this;
  copy.truecaser_ = std::make_shared<const Truecaser>(std::move(truecaser));
  return copy;
}

Codec Codec::with_added_characters(const std::vector<std::string>& characters) const {
  Codec copy = with_vocabulary(vocabulary().followed_by(characters));
  copy.has_added_characters_ = true;
  return copy;
}

Codec Codec::with_byte_fallback() const {
  require(tokenizer_.has_subwords(), "only subwords fall back on bytes");
  std::vector<std::string> bytes(256);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = SubwordModel::byte_piece(char(i));
  Codec copy = with_vocabulary(vocabulary().followed_by(bytes));
  copy.has_byte_fallback_ = true;
  return copy;
}

bool Codec::extends(const Codec& smaller) const {
  return tokenizer_ == smaller.tokenizer_ && vocabulary().starts_with(smaller.vocabulary()) &&
         (!smaller.has_byte_fallback_ || vocabulary().size() == smaller.vocabulary().size());
}

std::string Codec::listed_form(std::string_view token) {
  const std::size_t colon = token.find("：", token.find(kSpanStart));
  const std::size_t end = token.find(kSpanEnd, colon);
  if (end == std::string_view::npos) return std::string(token);
  return std::string(token.substr(0, colon)).append(token.substr(end));
}

template <class Visit>
void Codec::for_each_position(std::string_view tokenized, std::vector<TokenId>* feature_ids,
                              const Visit& visit) const {
  const Index count = std::ssize(features());
  const bool has_spans = tokenizer_.has_rules();
  const bool joins_unknown = tokenizer_.parts().imported_rules.keeps_unknown_pieces;
  const bool splits_unknown_pieces =
      has_byte_fallback_ || has_added_characters_ || (tokenizer_.has_subwords() && !joins_unknown);
  std::vector<std::string_view> parts;
  const auto add = [&](std::string_view token, TokenId id) {
    visit(token, id);
    for (Index f = 0; f < count && feature_ids != nullptr; ++f)
      feature_ids->push_back(features()[f].id(parts[f + 1]));
  };
  for_each_part(tokenized, ' ', [&](std::string_view token) {
    if (count > 0) {
      parts = split_features(token, count);
      token = parts[0];
    }
    const TokenId id = has_spans ? vocabulary_->id(listed_form(token)) : vocabulary_->id(token);
    if (id != kUnknown || !splits_unknown_pieces || SubwordModel::is_byte(token))
      return add(token, id);
    while (!token.empty()) {
      std::string_view part = longest_known_prefix(token, *vocabulary_);
      if (joins_unknown && !has_byte_fallback_ && vocabulary_->id(part) == kUnknown)
        part = unknown_prefix(token, *vocabulary_);
      token.remove_prefix(part.size());
      if (const TokenId known = vocabulary_->id(part); known != kUnknown || !has_byte_fallback_) {
        add(part, known);
        continue;
      }
      for (const char byte : part) {
        const std::string piece = SubwordModel::byte_piece(byte);
        add(piece, vocabulary_->id(piece));
      }
    }
  });
}

EncodedText Codec::encode(std::string_view line) const {
  EncodedText text;
  for_each_position(tokenizer_.tokenize(line), &text.features,
                    [&](std::string_view token, TokenId id) {
                      text.ids.push_back(id);
                      text.tokens.emplace_back(token);
                    });
  return text;
}

std::vector<TokenId> Codec::look_up(std::string_view tokenized,
                                    std::vector<TokenId>* features) const {
  std::vector<TokenId> ids;
  ids.reserve(std::ranges::count(tokenized, ' ') + 1);
  for_each_position(tokenized, features, [&](std::string_view, TokenId id) { ids.push_back(id); });
  return ids;
}

std::string Codec::decode(std::span<const std::string> tokens) const {
  return tokenizer_.detokenize(tokens);
}

void Codec::store(ArchiveWriter& archive, const std::string& prefix) const {
  vocabulary_->store(archive, prefix + ".vocabulary");
  tokenizer_.store(archive, prefix);
  for (std::size_t f = 0; f < features().size(); ++f)
    features()[f].store(archive, fmt::format("{}.feature{}.vocabulary", prefix, f + 1));
  if (!features_lag()) archive.set_metadata(prefix + ".features_lag", "0");
  if (form_.frame_size > 0)
    archive.set_metadata(prefix + ".frame_size", std::to_string(form_.frame_size));
  if (!form_.columns.empty()) archive.set_metadata(prefix + ".columns", form_.columns);
  if (!language_.empty()) archive.set_metadata(prefix + ".language", language_);
  if (has_byte_fallback_) archive.set_metadata(prefix + ".byte_fallback", "1");
  if (has_added_characters_) archive.set_metadata(prefix + ".added_characters", "1");
  if (truecaser_) archive.add_text(prefix + ".usual_case", truecaser_->words());
  if (prompts_) archive.add_text(prefix + ".prompts", prompts_->to_json());
}

Codec Codec::load(const Archive& archive, const std::string& prefix) {
  Tokenizer tokenizer = Tokenizer::load(archive, prefix);
  FeatureVocabularies features{.lag = !archive.has_metadata(prefix + ".features_lag")};
  for (Index f = 0; f < tokenizer.features(); ++f)
    features.list.push_back(
        Vocabulary::load(archive, fmt::format("{}.feature{}.vocabulary", prefix, f + 1)));
  InputForm form;
  if (archive.has_metadata(prefix + ".frame_size"))
    form.frame_size = archive.number(prefix + ".frame_size");
  if (form.frame_size < 0 || form.frame_size > InputForm::kMaxFrameSize)
    throw archive.damaged("its vectors have an impossible size");
  if (archive.has_metadata(prefix + ".columns"))
    form.columns = archive.metadata(prefix + ".columns");
  Codec codec(Vocabulary::load(archive, prefix + ".vocabulary"), std::move(tokenizer),
              std::move(features), std::move(form));
  codec.language_ = stored_language(archive, prefix);
  codec.has_byte_fallback_ = archive.has_metadata(prefix + ".byte_fallback");
  codec.has_added_characters_ = archive.has_metadata(prefix + ".added_characters");
  if (const std::string name = prefix + ".usual_case"; archive.contains(name)) {
    const std::string_view words = archive.text(name);
    if (valid_utf8_length(words) < words.size()) throw archive.damaged("its words are not UTF-8");
    codec = codec.with_truecaser(Truecaser(std::string(words)));
  }
  if (!archive.contains(prefix + ".prompts")) return codec;
  return codec.with_prompts(PromptTemplates::load(archive, prefix + ".prompts"));
}

std::string Codec::stored_language(const Archive& archive, const std::string& prefix) {
  const std::string key = prefix + ".language";
  return archive.has_metadata(key) ? archive.metadata(key) : "";
}

bool Codec::operator==(const Codec& other) const {
  return vocabulary() == other.vocabulary() && tokenizer_ == other.tokenizer_ &&
         has_byte_fallback_ == other.has_byte_fallback_ &&
         has_added_characters_ == other.has_added_characters_ && *features_ == *other.features_ &&
         form_.frame_size == other.form_.frame_size;
}

}  // namespace onmt
