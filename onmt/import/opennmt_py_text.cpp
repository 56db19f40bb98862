// Turns OpenNMT-py's transforms into tokenizers. A checkpoint holds only the names of their files.
#include <algorithm>
#include <filesystem>
#include <set>

#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/import/opennmt_py_parts.h"

namespace onmt {
namespace {

bool is_one_of(std::string_view word, CheckpointOptions::Words words) {
  return std::ranges::count(words, word) > 0;
}

// What the transforms do to one corpus.
struct Transforms {
  std::string splitter;
  std::string prefix;
  std::string suffix;
  bool splits_prefix = false;  // The prefix is added before tokenization.
  bool splits_suffix = false;
  bool adds_empty_token = false;  // As version 3.5 does for an empty prefix or suffix.
};

Transforms transforms_of(const CheckpointOptions& options, const PickleValue& corpus,
                         std::set<std::string>& unapplied) {
  Transforms transforms;
  const PickleValue& own = corpus["transforms"];
  for (const PickleValue* transform : (own.is_none() ? options["transforms"] : own).items) {
    const std::string name(transform->text);
    if (is_one_of(name, {"sentencepiece", "bpe", "onmt_tokenize"})) {
      if (!transforms.splitter.empty())
        throw unrepresentable(options.path(),
                              fmt::format("the transform {} after {}", name, transforms.splitter));
      transforms.splitter = name;
    } else if (name == "prefix" || name == "suffix") {
      if (const std::string_view text = corpus["tgt_" + name].text; !is_blank(text))
        throw unrepresentable(options.path(), fmt::format("tgt_{} '{}'", name, text));
      (name == "prefix" ? transforms.prefix : transforms.suffix) = corpus["src_" + name].text;
      (name == "prefix" ? transforms.splits_prefix : transforms.splits_suffix) =
          transforms.splitter.empty();
      transforms.adds_empty_token |=
          !transforms.splitter.empty() && corpus["src_" + name].text.empty();
    } else if (!is_one_of(name, {"filtertoolong", "clean", "switchout", "tokendrop", "tokenmask",
                                 "bart", "uppercase"})) {
      unapplied.insert(name);  // The listed transforms affect only training.
    }
  }
  return transforms;
}

// All training corpora must have the same prefix and suffix, unless the user gives one.
Transforms common_transforms(const CheckpointOptions& options, const ImportedTextOptions& given) {
  std::vector<Transforms> all;
  std::set<std::string> unapplied;
  const PickleValue& data = options["data"];
  for (std::size_t i = 0; i + 1 < data.items.size() && !given.pretokenized; i += 2)
    if (data.items[i]->text != "valid")
      all.push_back(transforms_of(options, *data.items[i + 1], unapplied));
  if (all.empty())
    all.push_back(given.pretokenized ? Transforms{} : transforms_of(options, {}, unapplied));
  for (const std::string& name : unapplied)
    log::warning("onmt lacks the transform '{}'. Apply it to the text before translating.", name);

  Transforms common = std::ranges::max(all, {}, &Transforms::splitter);
  const auto settle = [&](std::string Transforms::* field, const std::string& own,
                          const char* flag) {
    if (!own.empty()) common.*field = own;
    for (const Transforms& other : all)
      if (own.empty() && other.*field != common.*field)
        throw InputError("'{}' was trained with the {} '{}' and also '{}'. Choose one with -{}.",
                         options.path(), flag, common.*field, other.*field, flag);
  };
  settle(&Transforms::prefix, given.src_prefix, "src_prefix");
  settle(&Transforms::suffix, given.src_suffix, "src_suffix");
  return common;
}

// Looks for the subword model at the stored path, and beside the checkpoint.
std::string stored_subword_model(const CheckpointOptions& options, const std::string& side) {
  namespace fs = std::filesystem;
  const fs::path named = options[side + "_subword_model"].text;
  const fs::path folder = fs::path(options.path()).parent_path();
  std::error_code ignored;
  for (const fs::path& path : {folder / named, folder / named.filename(), named})
    if (fs::is_regular_file(path, ignored)) return path;
  throw InputError(
      "'{}' was trained with the subword model '{}', which is not there. Name it with "
      "-{}_subword_model, or add -pretokenized and split the text yourself.",
      options.path(), named.string(), side);
}

// Converts the arguments of pyonmttok's Tokenizer, and refuses those that our tokenizer lacks.
WordRules rules_of(const CheckpointOptions& options, const std::string& side, bool has_pieces) {
  const std::string name = side + "_onmttok_kwargs";
  const PickleValue& arguments = options[name];
  Settings settings;
  if (arguments.kind != PickleValue::Kind::dictionary)
    throw InputError(
        "'{}' does not say how onmt_tokenize split its text. Give the -tok_{}_ options.",
        options.path(), side);
  for (std::size_t i = 0; i + 1 < arguments.items.size(); i += 2) {
    const std::string key(arguments.items[i]->text);
    const std::string value = arguments.items[i + 1]->to_string();
    const bool is_plain_pieces = (key == "mode" && value == "none") || key == "spacer_annotate";
    if (value == "False" || value == "None" || (has_pieces && is_plain_pieces)) continue;
    const bool is_shared =
        key == "mode"
            ? is_one_of(value, {"space", "conservative", "aggressive"})
            : is_one_of(key, {"joiner_annotate", "joiner", "joiner_new", "segment_case",
                              "segment_numbers", "segment_alphabet_change", "no_substitution"});
    if (has_pieces || !is_shared)
      throw InputError(
          "'{}' has {} {} in -{}, which onmt's tokenizer lacks. Add -pretokenized, and split the "
          "text yourself.",
          options.path(), key, value, name);
    settings[key].values = {value == "True" ? "true" : value};
  }
  return with_settings(WordRules{}, settings);
}

bool is_sentencepiece(const std::string& path) try {
  return SubwordModel::read(path).size() > 0;
} catch (const InputError&) {
  return false;
}

TokenizerOptions tokenizer_options(const CheckpointOptions& options, const std::string& side,
                                   const ImportedSideOptions& given, const std::string& splitter) {
  if (given.tokenizer != TokenizerOptions{}) {
    if (!given.subword_model.empty())
      throw InputError(
          "-{0}_subword_model and the -tok_{0}_ options exclude each other. Use "
          "-tok_{0}_bpe_model.",
          side);
    return given.tokenizer;
  }
  const bool has_rules = splitter == "onmt_tokenize";
  std::string kind = has_rules ? std::string(options[side + "_subword_type"].text) : splitter;
  std::string path = given.subword_model;
  if (kind != "sentencepiece" && kind != "bpe")
    kind = path.empty() ? "" : is_sentencepiece(path) ? "sentencepiece" : "bpe";
  else if (path.empty())
    path = stored_subword_model(options, side);
  if (!kind.empty() && !options[side + "_subword_vocab"].text.empty())
    options.refuse_any({side + "_vocab_threshold"});

  TokenizerOptions tokenizer;
  if (has_rules)
    tokenizer.rules = rules_of(options, side, kind == "sentencepiece");
  else if (kind == "bpe")
    tokenizer.rules = {.joiner_annotate = true, .joiner = "@@"};
  (kind == "bpe" ? tokenizer.bpe_model : tokenizer.sp_model) = path;
  return tokenizer;
}

// Warns if few pieces are in the vocabulary. The smaller of the two sets is the measure, since
// source and target may share either the subword model or the vocabulary.
void check_pieces(const SubwordModel& subwords, const Vocabulary& words, const std::string& path) {
  const auto pieces = subwords.pieces();
  const Index common = std::ranges::count_if(
      pieces, [&](const auto& piece) { return words.id(piece.text) != kUnknown; });
  if (common < std::min(std::ssize(pieces), words.size() - std::ssize(kSpecialTokens)) * 3 / 4)
    log::warning(
        "Only {} of the {} pieces in '{}' are in the vocabulary. Is it the subword model that was "
        "trained with?",
        common, pieces.size(), path);
}

Tokenizer::Parts open_side(const CheckpointOptions& options, const std::string& side,
                           const ImportedSideOptions& given, const std::string& splitter,
                           const Vocabulary& words) {
  const TokenizerOptions tokenizer = tokenizer_options(options, side, given, splitter);
  if (tokenizer.rules.case_feature)
    throw InputError("An imported model has no word features. Leave out -tok_{}_case_feature.",
                     side);
  Tokenizer::Parts parts = tokenizer.open(Normalization::none, {});
  parts.imported_rules.keeps_unknown_pieces = parts.subwords.has_value();
  if (parts.subwords) check_pieces(*parts.subwords, words, tokenizer.sp_model);
  const std::string file = tokenizer.sp_model + tokenizer.bpe_model;
  log::info("The {} text is split {}.", side == "src" ? "source" : "target",
            !file.empty() ? fmt::format("with '{}'", file)
            : tokenizer.rules != WordRules{}
                ? "by rules"
                : "at spaces, so it must be tokenized as it was for training");
  return parts;
}

}  // namespace

CheckpointText opennmt_py_text(const CheckpointOptions& options, const ImportedTextOptions& given,
                               const Vocabulary& source_words, const Vocabulary& target_words) {
  if (given.pretokenized &&
      (given.src != ImportedSideOptions{} || given.tgt != ImportedSideOptions{}))
    throw InputError(
        "-pretokenized splits at spaces alone. Leave it out, or the tokenizers' options.");
  Transforms transforms = common_transforms(options, given);
  Tokenizer::Parts source = open_side(options, "src", given.src, transforms.splitter, source_words);
  // With one vocabulary, the source's subword model serves both sides.
  const bool has_own_rules =
      transforms.splitter == "onmt_tokenize" && given.src == ImportedSideOptions{};
  const bool shares =
      source_words == target_words && given.tgt == ImportedSideOptions{} && !has_own_rules;
  Tokenizer target(
      shares ? source : open_side(options, "tgt", given.tgt, transforms.splitter, target_words));

  if (transforms.adds_empty_token && source_words.id(" ") != kUnknown)
    log::warning(
        "OpenNMT-py read an empty src_prefix or src_suffix as a token, and onmt does not, so "
        "translations may differ.");

  const std::string_view end = kSpecialTokens[kEnd];
  std::string suffix = with_single_spaces(transforms.suffix);
  const bool has_end = suffix.ends_with(end);
  if (has_end) suffix.resize(suffix.size() - end.size());
  const auto tokens_of = [&](const std::string& text, bool is_split, const char* flag) {
    std::string tokens = is_split ? Tokenizer(source).tokenize(text) : with_single_spaces(text);
    for_each_part(tokens, ' ', [&](std::string_view token) {
      if (source_words.id(token) == kUnknown || text.find(end) != std::string::npos)
        throw InputError(
            "The {} '{}' has '{}', which is no word of the source's vocabulary. Give another -{}.",
            flag, text, token, flag);
    });
    return tokens;
  };
  const std::string prefix = tokens_of(transforms.prefix, transforms.splits_prefix, "src_prefix");
  source.imported_rules.suffix = tokens_of(suffix, transforms.splits_suffix, "src_suffix");
  source.imported_rules.prefix = prefix;
  return {Tokenizer(std::move(source)), std::move(target), has_end};
}

}  // namespace onmt
