#include "onmt/text/language_tag.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "onmt/text/language.h"

namespace onmt {

std::string_view leading_tag(std::string_view text) {
  constexpr std::size_t kMaxTagBytes = 48;
  const auto is_in_name = [](std::uint8_t c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  for (const auto& [opening, closing] :
       {std::pair<std::string_view, std::string_view>{">>", "<<"}, {"<2", ">"}, {"__", "__"}}) {
    if (!text.starts_with(opening)) continue;
    const std::size_t end = text.substr(0, kMaxTagBytes).find(closing, opening.size() + 1);
    if (end == std::string_view::npos) break;
    const std::string_view name = text.substr(opening.size(), end - opening.size());
    // In Markdown, "__word__" is bold text.
    if (std::ranges::all_of(name, is_in_name) && (opening != "__" || !iso_language(name).empty()))
      return text.substr(0, end + closing.size());
  }
  return {};
}

std::string_view name_in_tag(std::string_view tag) {
  const std::string_view inside = tag.substr(2);
  return inside.substr(0, inside.find_last_not_of("<>_") + 1);
}

std::string language_of_tag(std::string_view tag) { return iso_language(name_in_tag(tag)); }

std::string_view language_tag_in(std::string_view text, const Tokenizer& tokenizer) {
  const Tokenizer::ImportedRules& imported_rules = tokenizer.parts().imported_rules;
  if (!imported_rules.tags.empty()) {
    const std::string_view tag = leading_tag(text);
    return tag.empty() || std::ranges::count(imported_rules.tags, tag) > 0 ? tag : "";
  }
  if (!imported_rules.reads_language_tag || !text.starts_with(">>")) return {};
  const std::size_t closing = text.find("<<");
  return text.substr(0, closing == std::string_view::npos ? 0 : closing + 2);
}

Codec with_tags(const Codec& codec, const std::vector<std::string>& tags) {
  Tokenizer::Parts parts = codec.tokenizer().parts();
  if (tags.empty() || parts.imported_rules.reads_language_tag) return codec;
  for (const std::string& tag : tags)
    if (std::ranges::count(parts.imported_rules.tags, tag) == 0)
      parts.imported_rules.tags.push_back(tag);
  return codec.with_tokenizer(Tokenizer(std::move(parts)))
      .with_vocabulary(codec.vocabulary().followed_by(tags));
}

Codec with_default_tag(const Codec& codec, const std::string& tag) {
  Tokenizer::Parts parts = codec.tokenizer().parts();
  parts.imported_rules.prefix = tag;
  return codec.with_tokenizer(Tokenizer(std::move(parts)));
}

std::string unknown_language_tag(std::string_view tag, const Codec& source) {
  std::string known;
  for (TokenId id = 0; id < source.vocabulary().size(); ++id)
    if (const std::string_view token = source.vocabulary().token(id);
        !language_tag_in(token, source.tokenizer()).empty())
      known.append(" ").append(token);
  return fmt::format("The model has no language tag '{:.40}'. {}.", tag,
                     known.empty() ? "It needs none, so leave it out" : "Use one of" + known);
}

}  // namespace onmt
