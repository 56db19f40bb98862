#include "onmt/text/direction.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/in_words.h"
#include "onmt/base/unicode.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

using Language = PromptTemplate::Language;

std::string one_language_of(const Codec& codec) {
  return codec.language() == kMultipleLanguages ? "" : codec.language();
}

std::vector<Language> as_language_list(const std::string& code) {
  return code.empty() ? std::vector<Language>() : std::vector<Language>{{code}};
}

std::vector<Language> tagged_languages(const Codec& source) {
  const Tokenizer::ImportedRules& rules = source.tokenizer().parts().imported_rules;
  std::vector<Language> languages;
  if (!rules.reads_language_tag && rules.tags.empty()) return languages;
  for (TokenId id = 0; id < source.vocabulary().size(); ++id) {
    const std::string_view token = source.vocabulary().token(id);
    if (language_tag_in(token, source.tokenizer()) != token) continue;
    // A tag of our own models may be any word, while all of MarianMT's tags are languages.
    if (rules.reads_language_tag || !language_of_tag(token).empty())
      if (std::string code = shortest_language_code(name_in_tag(token)); !code.empty())
        languages.push_back({std::move(code), std::string(token)});
  }
  return languages;
}

// An empty list takes any language. A language that is not given is found only in a list of one.
std::optional<Language> language_among(const std::vector<Language>& offered,
                                       const std::string& wanted) {
  if (offered.empty()) return Language{wanted, english_name(wanted)};
  if (wanted.empty()) return offered.size() == 1 ? std::optional(offered[0]) : std::nullopt;
  std::vector<std::string> codes(offered.size());
  std::ranges::transform(offered, codes.begin(), &Language::code);
  const std::optional<std::size_t> found = closest_language(wanted, codes);
  return found ? std::optional(offered[*found]) : std::nullopt;
}

std::vector<TokenId> ids_of_tokens(std::string_view tokens, const Vocabulary& vocabulary) {
  std::vector<TokenId> ids;
  for_each_part(tokens, ' ', [&](std::string_view token) {
    const auto* special = std::ranges::find(kSpecialTokens, token);
    ids.push_back(special != kSpecialTokens.end() ? TokenId(special - kSpecialTokens.begin())
                                                  : vocabulary.id(token));
  });
  return ids;
}

std::string either_language(const std::set<std::string>& codes) {
  if (codes.contains("")) return "any language";
  return in_words(std::vector(codes.begin(), codes.end()), "or");
}

}  // namespace

void Prompt::wrap_source(std::span<const TokenId> ids, std::vector<TokenId>& out) const {
  if (std::ranges::mismatch(before_source, ids).in1 != before_source.end())
    out.insert(out.end(), before_source.begin(), before_source.end());
  out.insert(out.end(), ids.begin(), ids.end());
  out.insert(out.end(), after_source.begin(), after_source.end());
}

void Prompt::wrap_target(std::span<const TokenId> ids, std::vector<TokenId>& out) const {
  out.insert(out.end(), before_target.begin(), before_target.end());
  out.insert(out.end(), ids.begin(), ids.end());
}

Directions::Directions(const Codec& source, const Codec& target)
    : source_(source), target_(target) {
  if (source.prompts() != nullptr) {
    templates_ = *source.prompts();
  } else {
    PromptTemplate own{as_language_list(one_language_of(source)), tagged_languages(source)};
    reads_tags_ = !own.targets.empty();
    if (!reads_tags_) own.targets = as_language_list(one_language_of(target));
    templates_.list = {std::move(own)};
  }
  for (const PromptTemplate& form : templates_.list)
    knows_languages_ = knows_languages_ || !form.sources.empty() || !form.targets.empty() ||
                       form.instruction.find("{target}") != std::string::npos;
  is_multilingual_ = reads_tags_ || (source.prompts() != nullptr && knows_languages_);
}

Direction Directions::direction_of(const PromptTemplate& form, const Language& from,
                                   const Language& to) const {
  const auto filled = [&](const std::string& text) {
    return replaced(replaced(text, "{source}", from.name), "{target}", to.name);
  };
  Direction direction{{from.code, to.code},
                      reads_tags_ ? with_default_tag(source_, to.name) : source_,
                      {ids_of_tokens(filled(form.before_source), source_.vocabulary()),
                       ids_of_tokens(filled(form.after_source), source_.vocabulary()),
                       ids_of_tokens(filled(form.before_target), target_.vocabulary())}};
  if (!form.instruction.empty())
    std::ranges::copy(source_.encode(filled(form.instruction)).ids,
                      std::back_inserter(direction.prompt.before_source));
  return direction;
}

std::optional<Direction> Directions::find(LanguagePair wanted) const {
  const bool is_open = wanted == LanguagePair{};
  if (reads_tags_ && wanted[1].empty()) {  // Each text brings its tag, or gets the model's default.
    const auto from = language_among(templates_.list[0].sources, wanted[0]);
    if (!from) return std::nullopt;
    return Direction{.languages = {from->code, one_language_of(target_)},
                     .source = source_,
                     .lacks_prompt = templates_.list[0].targets.size() > 1 &&
                                     source_.tokenizer().parts().imported_rules.prefix.empty()};
  }
  if (wanted[0].empty()) wanted[0] = one_language_of(source_);
  if (wanted[1].empty()) wanted[1] = one_language_of(target_);

  std::vector<Direction> found;
  for (const PromptTemplate& form : templates_.list) {
    const auto from = language_among(form.sources, wanted[0]);
    const auto to = language_among(form.targets, wanted[1]);
    const auto lacks = [&](const Language& language, const char* name) {
      return language.code.empty() && form.instruction.find(name) != std::string::npos;
    };
    if (from && to && !lacks(*from, "{source}") && !lacks(*to, "{target}"))
      found.push_back(direction_of(form, *from, *to));
  }
  const bool is_complete = !wanted[0].empty() && !wanted[1].empty();
  if (found.size() == 1 || (is_complete && !found.empty())) return std::move(found[0]);

  // An instruction is plain text, which a user can write. Control tokens are not.
  const bool takes_own_instructions = std::ranges::all_of(
      templates_.list, [](const PromptTemplate& form) { return !form.instruction.empty(); });
  if (is_open && takes_own_instructions) return Direction{.source = source_, .lacks_prompt = true};
  return std::nullopt;
}

Direction Directions::choose(const LanguagePair& wanted) const {
  if (std::optional<Direction> direction = find(wanted)) return std::move(*direction);
  const auto is_offered = [&](std::vector<Language> PromptTemplate::* side, const auto& code) {
    return code.empty() || std::ranges::any_of(templates_.list, [&](const PromptTemplate& form) {
             return language_among(form.*side, code).has_value();
           });
  };
  if ((wanted[0].empty() || wanted[1].empty()) && is_offered(&PromptTemplate::sources, wanted[0]) &&
      is_offered(&PromptTemplate::targets, wanted[1]))
    throw InputError("Choose the languages with -src_lang and -tgt_lang. The model translates {}.",
                     pairs_in_words());
  throw InputError("The model does not translate{}{:.35}{}{:.35}. It translates {}.",
                   wanted[0].empty() ? "" : " from ", wanted[0], wanted[1].empty() ? "" : " to ",
                   wanted[1], pairs_in_words());
}

std::map<std::string, std::set<std::string>> Directions::pairs() const {
  const std::vector<Language> any = {{}};
  std::map<std::string, std::set<std::string>> targets;
  for (const PromptTemplate& form : templates_.list)
    for (const Language& from : form.sources.empty() ? any : form.sources)
      for (const Language& to : form.targets.empty() ? any : form.targets)
        targets[from.code].insert(to.code);
  return targets;
}

std::string Directions::pairs_in_words() const {
  std::map<std::set<std::string>, std::set<std::string>> sources_by_targets;
  for (const auto& [source, targets] : pairs()) sources_by_targets[targets].insert(source);
  std::string text;
  for (const auto& [targets, sources] : sources_by_targets) {
    if (!text.empty()) text += "; and ";
    text +=
        sources == targets && sources.size() > 1
            ? "between any two of " + in_words(std::vector(sources.begin(), sources.end()), "and")
            : fmt::format("from {} to {}", either_language(sources), either_language(targets));
  }
  return text;
}

Codec with_prompt_for(const LanguagePair& pair, const Codec& source, const Codec& target) {
  if (source.prompts() == nullptr || source.prompts()->instruction_for_new_pairs.empty() ||
      pair[0].empty() || pair[1].empty() || Directions(source, target).find(pair))
    return source;
  PromptTemplates templates = *source.prompts();
  templates.list.push_back({.sources = {{pair[0], english_name(base_language(pair[0]))}},
                            .targets = {{pair[1], english_name(base_language(pair[1]))}},
                            .instruction = templates.instruction_for_new_pairs});
  return source.with_prompts(std::move(templates));
}

}  // namespace onmt
