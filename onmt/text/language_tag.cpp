#include "onmt/text/language_tag.h"

#include <fmt/core.h>

namespace onmt {

std::string_view language_tag_in(std::string_view text, const Tokenizer& tokenizer) {
  if (!tokenizer.parts().habits.reads_language_tag || !text.starts_with(">>")) return {};
  const std::size_t closing = text.find("<<");
  return text.substr(0, closing == std::string_view::npos ? 0 : closing + 2);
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
