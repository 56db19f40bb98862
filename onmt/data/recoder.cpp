#include "onmt/data/recoder.h"

#include "onmt/text/fields.h"

namespace onmt {

bool keeps_text(const Codec& codec) {
  return codec.tokenizer().has_subwords() && codec.features().empty();
}

std::string text_of(std::span<const TokenId> ids, const Codec& codec) {
  const Tokenizer::ImportedRules& imported_rules = codec.tokenizer().parts().imported_rules;
  // A leading language tag is kept, since it may have come from the line and not from the prefix.
  const bool reads_tags = imported_rules.reads_language_tag || !imported_rules.tags.empty();
  const std::size_t prefix = reads_tags ? 0 : split_at(imported_rules.prefix, ' ').size();
  const std::size_t suffix = split_at(imported_rules.suffix, ' ').size();
  std::vector<std::string> tokens;
  for (std::size_t i = prefix; i + suffix < ids.size(); ++i)
    if (ids[i] != kUnknown) tokens.emplace_back(codec.vocabulary().token(ids[i]));
  return codec.decode(tokens);
}

bool can_recode(const Codec& from, const Codec& to) {
  if (from.features() != to.features() ||
      from.input_form().frame_size != to.input_form().frame_size)
    return false;
  return to.extends(from) || keeps_text(from);
}

void recode(std::span<const TokenId> ids, const Codec& from, const Codec& to,
            std::vector<TokenId>& out) {
  const std::vector<TokenId> found = to.look_up(to.tokenizer().tokenize(text_of(ids, from)));
  out.insert(out.end(), found.begin(), found.end());
  if (found.empty()) out.push_back(kUnknown);
}

}  // namespace onmt
