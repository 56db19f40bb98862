#include "onmt/import/generation_settings.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/text/fields.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

using Languages = std::vector<PromptTemplate::Language>;

void warn_of_other_settings(const Json& settings) {
  const Json usual = {
      {"bad_words_ids", Json::array({Json::array({settings.value("pad_token_id", 0)})})},
      {"suppress_tokens", Json::array()},
      {"begin_suppress_tokens", Json::array()},
      {"forced_decoder_ids", Json::array()},
      {"encoder_no_repeat_ngram_size", 0},
      {"repetition_penalty", 1},
      {"do_sample", false}};
  for (const auto& [key, value] : usual.items())
    if (settings.value(key, value) != value)
      log::warning("The decoding setting {} is not carried over, so translations may differ.", key);
}

// transformers' lengths count the start token and the forced ones, and ours count neither.
Settings decoding_of(const Json& settings, Index forced_first, bool limits_ratio) {
  Settings decoding;
  const auto set = [&](const char* name, auto value) {
    decoding[name].values = {fmt::format("{}", value)};
  };
  const auto count = [&](const char* key, Index less) {
    return std::clamp<Index>(settings.at(key).get<Index>() - less, 1, 10'000);
  };
  const Index forced_last = settings.contains("forced_eos_token_id") ? 1 : 0;
  set("length_penalty", "average");
  set("length_norm", std::clamp(settings.value("length_penalty", 1.), 0., 10.));
  if (!limits_ratio) set("max_length_ratio", 0);
  if (settings.contains("num_beams")) set("beam_size", count("num_beams", 0));
  if (settings.value("no_repeat_ngram_size", 0) > 0)
    set("block_ngram_repeat", count("no_repeat_ngram_size", 0));
  if (settings.contains("min_length")) set("min_length", count("min_length", 1 + forced_first));
  if (settings.contains("min_new_tokens")) set("min_length", count("min_new_tokens", forced_first));
  // A max_length of 20 is transformers' own default, which it once wrote into every config.
  if (constexpr Index kUnset = 20; settings.value("max_length", kUnset) != kUnset)
    set("max_sent_length", count("max_length", 1 + forced_first + forced_last));
  if (settings.contains("max_new_tokens"))
    set("max_sent_length", count("max_new_tokens", forced_first + forced_last));
  return decoding;
}

// MADLAD-400's pieces such as <2de>. It also has tags for regions and tasks.
Languages languages_in_pieces(const Vocabulary& vocabulary) {
  Languages languages;
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    const std::string_view token = vocabulary.token(id);
    if (!token.starts_with("<2") || leading_tag(token) != token) continue;
    const std::string_view name = name_in_tag(token);
    if (std::string code = shortest_language_code(name);
        !code.empty() && base_language(name).size() <= 3 && name.starts_with(base_language(name)))
      languages.push_back({std::move(code), std::string(token)});
  }
  return languages;
}

PromptTemplates instruction_templates(const Json& settings, const ImportedModel& model) {
  constexpr const char* kInstruction = "translate {source} to {target}:";
  if (Languages targets = languages_in_pieces(model.source->vocabulary()); !targets.empty())
    return {{{.targets = std::move(targets), .instruction = "{target}"}}};

  PromptTemplates templates{.instruction_for_new_pairs = kInstruction};
  const Json tasks = settings.value("task_specific_params", Json::object());
  for (const auto& task : tasks.items()) {
    const std::vector<std::string> words = split_at<std::string>(task.key(), '_');
    if (words.size() != 4 || words[0] != "translation" ||
        is_blank(task.value().value("prefix", "")))
      continue;
    const PromptTemplate::Language from{words[1], english_name(words[1])},
        to{words[3], english_name(words[3])};
    templates.list.push_back({{from}, {to}, task.value().at("prefix")});
    // flan-T5, which is gated, lists the original T5's tasks but learned both directions of each.
    if (model.architecture.transformer.ffn.is_gated)
      templates.list.push_back({{to}, {from}, kInstruction});
  }
  if (templates.list.empty()) {
    const std::string prefix = settings.value("prefix", "");
    templates.list.push_back({.instruction = is_blank(prefix) ? kInstruction : prefix});
  }
  return templates;
}

// The language of mBART's "de_DE", NLLB's "deu_Latn" or M2M100's "__de__". Otherwise empty.
std::string language_of_token(const std::string& token) {
  const std::vector<std::string> words = split_at<std::string>(token, '_');
  const bool has_usual_form = token.starts_with("__") ? words.size() == 1 : words.size() == 2;
  if (!has_usual_form || words[0].size() > 3) return "";
  const bool has_script = words.size() == 2 && words[1].size() == 4;
  return shortest_language_code(has_script ? token : words[0]);
}

PromptTemplates language_token_templates(const TransformersTokenizer& tokenizer,
                                         const Vocabulary& vocabulary) {
  Languages languages;
  for (const std::string& token : tokenizer.control_tokens())
    if (std::string code = language_of_token(token);
        !code.empty() && vocabulary.id(tokenizer.our_name(token)) != kUnknown)
      languages.push_back({std::move(code), tokenizer.our_name(token)});
  if (languages.empty()) return {};
  PromptTemplate form{.sources = languages, .targets = languages, .before_target = "{target}"};
  if (tokenizer.settings().value("legacy_behaviour", false))
    form.after_source = "</s> {source}";
  else
    form.before_source = "{source}";
  return {{std::move(form)}};
}

// Empty for a group of languages, such as "ROMANCE".
std::string stated_language(const Json& tokenizer_settings, const char* key) {
  const Json found = tokenizer_settings.value(key, Json());
  return found.is_string() ? iso_language(found.get<std::string>()) : "";
}

}  // namespace

Json generation_settings(const Json& config, const Json& generation_config) {
  Json settings = config;
  settings.update(generation_config);
  const Json tasks = config.value("task_specific_params", Json::object());
  for (const auto& task : tasks.items())
    if (task.key().starts_with("translation")) {
      settings.update(task.value());
      break;
    }
  return settings;
}

void set_generation(const Json& settings, const Family& family,
                    const TransformersTokenizer& tokenizer, const std::string& forced_token,
                    ImportedModel& model) {
  using Prompting = Family::Prompting;
  PromptTemplates templates;
  BySide<std::string> languages = {kMultipleLanguages, kMultipleLanguages};
  if (family.prompting == Prompting::instructions) {
    templates = instruction_templates(settings, model);
  } else if (family.prompting == Prompting::language_tokens) {
    templates = language_token_templates(tokenizer, model.source->vocabulary());
    // A model that was fine-tuned on one pair forces its target.
    if (const std::string target = language_of_token(forced_token); !target.empty()) {
      const std::string source = tokenizer.settings().value("src_lang", "");
      languages = {
          language_of_token(source.find('_') == std::string::npos ? "__" + source : source),
          target};
    }
  } else if (family.prompting == Prompting::marian_tags) {
    languages = {stated_language(tokenizer.settings(), "source_lang"),
                 stated_language(tokenizer.settings(), "target_lang")};
  } else {
    templates.list.push_back({.before_source = "<s>"});
    languages = {};
  }
  if (!forced_token.empty() && templates.list.empty()) templates.list.emplace_back();
  for (PromptTemplate& form : templates.list)
    if (form.before_target.empty() && !forced_token.empty())
      form.before_target = tokenizer.our_name(forced_token);

  const bool has_prompts = !templates.list.empty();
  model.architecture.src_eos = !has_prompts || templates.list[0].after_source.empty();
  warn_of_other_settings(settings);
  model.decoding =
      decoding_of(settings, has_prompts && !templates.list[0].before_target.empty() ? 1 : 0,
                  /*limits_ratio=*/family.prompting == Prompting::marian_tags);
  if (has_prompts) model.source = model.source->with_prompts(std::move(templates));
  model.source = model.source->with_language(languages[kSource]);
  model.target = model.target->with_language(languages[kTarget]);
}

}  // namespace onmt
