#include "onmt/text/tokenizer.h"

#include <fmt/format.h>

#include "onmt/base/unicode.h"
#include "onmt/io/archive.h"
#include "onmt/text/features.h"
#include "onmt/text/fields.h"
#include "onmt/text/language_tag.h"
#include "onmt/text/letter_case.h"
#include "onmt/text/vocabulary.h"

namespace onmt {
namespace {

std::string stored_choice(const Archive& archive, const std::string& key,
                          std::initializer_list<std::string_view> known) {
  if (std::ranges::count(known, archive.metadata(key)) == 0)
    throw InputError("'{}' has the {} '{}', which this build does not know. Update onmt.",
                     archive.path(), key, archive.metadata(key));
  return archive.metadata(key);
}

std::string joined_features(std::span<const std::string_view> features) {
  std::string text;
  for (const std::string_view feature : features) text.append(kFeatureSeparator).append(feature);
  return text;
}

// Appends the word's tokens as OpenNMT writes them: with joiners, then `features`, the case feature
// and a space. `codes` may be null.
void append_annotated(const Word& word, const WordRules& rules, const BpeCodes* codes,
                      std::string_view features, std::string& tokens) {
  const auto append = [&](std::string_view token, Casing casing) {
    tokens.append(token).append(features);
    if (rules.case_feature) tokens.append(kFeatureSeparator) += char(casing);
    tokens += ' ';
  };
  const bool lowers = rules.case_feature && !word.is_protected;
  const std::string text = lowers ? lowered(word.text) : word.text;
  const std::vector<std::string> pieces =
      codes != nullptr && !word.is_protected ? codes->split(text) : std::vector{text};

  // The pieces of a word of mixed case keep their own letters' case, which OpenNMT loses.
  const Casing whole = lowers ? casing_of(word.text) : Casing::none;
  std::string_view original = word.text;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    std::string own;
    for_each_character(pieces[i], [&](std::string_view) {
      own += first_character(original);
      original.remove_prefix(first_character(original).size());
    });
    Casing casing = whole == Casing::mixed ? casing_of(own) : whole;
    if (whole == Casing::capitalized && lowered(own) == own) casing = Casing::lower;
    const bool left = rules.joiner_annotate && i == 0 && word.joins_left;
    const bool right = rules.joiner_annotate && (i + 1 < pieces.size() || word.joins_right);
    if (!rules.joiner_new) {
      append((left ? rules.joiner : "") + pieces[i] + (right ? rules.joiner : ""), casing);
      continue;
    }
    if (left) append(rules.joiner, Casing::none);
    append(pieces[i], casing);
    if (right) append(rules.joiner, Casing::none);
  }
}

// The inverse: takes the joiners off a token, and restores its case if `casing` is given.
Word read_annotated(std::string_view token, const WordRules& rules, std::string_view casing) {
  Word word;
  if (rules.joiner_annotate) {
    word.joins_right = token.ends_with(rules.joiner);
    word.joins_left = token.starts_with(rules.joiner);
    if (word.joins_right) token.remove_suffix(rules.joiner.size());
    if (token.starts_with(rules.joiner)) token.remove_prefix(rules.joiner.size());
  }
  word.text = token.starts_with(kSpanStart) ? replaced(token, kSpaceInSpan, " ")
              : casing.size() == 1          ? with_casing(token, Casing(casing[0]))
                                            : std::string(token);
  return word;
}

}  // namespace

std::string normalized(std::string_view line) { return with_single_spaces(to_nfc(line)); }

void Tokenizer::ImportedRules::describe(OptionSet& v) {
  v("keeps_unknown_pieces", keeps_unknown_pieces, "A piece outside the vocabulary is one <unk>.");
  v("reads_language_tag", reads_language_tag, "A leading >>fr<< is one token.");
  v("hides_special_tokens", hides_special_tokens, "Special tokens are left out of text.");
  v("prefix", prefix, "Tokens before each line.");
  v("suffix", suffix, "Tokens after each line.");
  v("tags", tags, "At the start of a line, each of these is one token.");
}

std::string Tokenizer::normalize(std::string_view line) const {
  return parts_.uses_nfc ? normalized(line) : with_single_spaces(line);
}

// Each token is followed by a space.
std::string Tokenizer::split(std::string_view text, std::string_view features) const {
  std::string tokens;
  if (has_rules()) {
    for (const Word& word : parts_.words(text))
      append_annotated(word, parts_.words.rules(), parts_.codes.get(), features, tokens);
    return tokens;
  }
  const std::string pieces = !has_subwords() ? std::string(text)
                             : parts_.imported_rules.keeps_unknown_pieces
                                 ? subwords().split_verbatim(text)
                                 : subwords().split(text);
  for_each_part(pieces, ' ',
                [&](std::string_view token) { tokens.append(token).append(features) += ' '; });
  return tokens;
}

std::string Tokenizer::tokenize(std::string_view line) const {
  const ImportedRules& imported_rules = parts_.imported_rules;
  std::string text = normalize(line);
  if (has_subwords() && subwords().is_byte_level())  // Its pieces keep all white space.
    return text.empty() ? "" : subwords().split_verbatim(line);
  if (imported_rules == ImportedRules{} || text.empty()) return tokens_of(std::move(text));

  std::string tags;
  std::string_view rest = text;
  for (std::string_view tag; !(tag = language_tag_in(rest, *this)).empty();) {
    tags.append(tag) += ' ';
    rest.remove_prefix(tag.size());
    if (imported_rules.reads_language_tag) break;  // MarianMT reads only one.
    if (rest.starts_with(' ')) rest.remove_prefix(1);
  }
  // If the model reads tags, its prefix is the default tag, which a tag in the text replaces.
  return with_single_spaces(fmt::format("{} {} {}", tags.empty() ? imported_rules.prefix : tags,
                                        tokens_of(std::string(rest)), imported_rules.suffix));
}

std::string Tokenizer::tokens_of(std::string text) const {
  if (!has_rules() && !has_subwords()) return text;

  std::string tokens = parts_.given_features == 0 ? split(text, "") : "";
  if (parts_.given_features > 0)
    for_each_part(text, ' ', [&](std::string_view word) {
      const auto parts = split_features(word, parts_.given_features);
      tokens += split(parts[0], joined_features(std::span(parts).subspan(1)));
    });
  if (!tokens.empty()) tokens.pop_back();
  return tokens;
}

std::string Tokenizer::word_in(std::string_view token) const {
  const std::string word = has_subwords() ? replaced(token, kWordMark, "")
                                          : read_annotated(token, parts_.words.rules(), "").text;
  return word.empty() ? std::string(token) : word;
}

// A word that was split gets the features of its first piece.
std::string Tokenizer::detokenize(std::span<const std::string> tokens) const {
  const WordRules& rules = parts_.words.rules();
  std::string text;
  std::vector<std::string> pieces;
  std::string word_features;
  const auto end_word = [&] {
    const std::string word =
        has_subwords() ? SubwordModel::join(pieces) : fmt::to_string(fmt::join(pieces, ""));
    if (!is_blank(word)) text += word + word_features + " ";
    pieces.clear();
  };

  bool is_joined = false;
  for (const std::string& token : tokens) {
    if (parts_.imported_rules.hides_special_tokens &&
        (token.starts_with(kControlMark) || std::ranges::count(kSpecialTokens, token) > 0))
      continue;
    const auto parts = split_features(token, features());
    Word word{std::string(parts[0]), has_subwords() && !parts[0].starts_with(kWordMark)};
    if (has_rules()) word = read_annotated(parts[0], rules, rules.case_feature ? parts.back() : "");
    if (!word.joins_left && !is_joined) end_word();
    if (pieces.empty())
      word_features = joined_features(std::span(parts).subspan(1, parts_.given_features));
    pieces.push_back(word.text);
    is_joined = word.joins_right;
  }
  end_word();
  return with_single_spaces(text);
}

void Tokenizer::store(ArchiveWriter& archive, const std::string& prefix) const {
  archive.set_metadata(prefix + ".normalization", parts_.uses_nfc ? "nfc" : "none");
  const std::string kind = !has_subwords()              ? (has_rules() ? "rules" : "space")
                           : subwords().is_byte_level() ? "byte_bpe"
                                                        : "sentencepiece";
  archive.set_metadata(prefix + ".tokenizer", kind);
  if (parts_.given_features > 0)
    archive.set_metadata(prefix + ".given_features", std::to_string(parts_.given_features));
  if (has_subwords()) archive.add_text(prefix + "." + kind, subwords().serialized());
  if (has_rules())
    archive.set_metadata(prefix + ".rules", to_yaml(to_settings(parts_.words.rules())));
  if (parts_.imported_rules != ImportedRules{})
    archive.set_metadata(prefix + ".habits", to_yaml(to_settings(parts_.imported_rules)));
  if (parts_.codes) archive.add_text(prefix + ".bpe", parts_.codes->text());
}

Tokenizer Tokenizer::load(const Archive& archive, const std::string& prefix) {
  Parts parts;
  parts.uses_nfc = stored_choice(archive, prefix + ".normalization", {"nfc", "none"}) == "nfc";
  if (archive.has_metadata(prefix + ".given_features"))
    parts.given_features = archive.number(prefix + ".given_features");
  if (parts.given_features < 0 || parts.given_features > kMaxFeatures)
    throw archive.damaged("it has an impossible number of features");

  const std::string kind = stored_choice(archive, prefix + ".tokenizer",
                                         {"space", "sentencepiece", "byte_bpe", "rules"});
  if (kind == "byte_bpe")
    parts.subwords = SubwordModel::of_byte_merges(std::string(archive.text(prefix + ".byte_bpe")));
  if (kind == "sentencepiece")
    parts.subwords = SubwordModel(std::string(archive.text(prefix + ".sentencepiece")));
  if (kind == "rules")
    parts.words = WordSplitter(with_settings(
        WordRules{}, parse_yaml(archive.metadata(prefix + ".rules"), archive.path())));
  if (kind == "rules" && archive.contains(prefix + ".bpe")) {
    const auto lines = split_at<std::string>(archive.text(prefix + ".bpe"), '\n');
    parts.codes = std::make_shared<BpeCodes>(lines, archive.path());
  }
  if (archive.has_metadata(prefix + ".habits"))
    parts.imported_rules = with_settings(
        ImportedRules{}, parse_yaml(archive.metadata(prefix + ".habits"), archive.path()));
  return Tokenizer(std::move(parts));
}

bool Tokenizer::operator==(const Tokenizer& other) const {
  const Parts& a = parts_;
  const Parts& b = other.parts_;
  return a.uses_nfc == b.uses_nfc && a.given_features == b.given_features &&
         a.words.rules() == b.words.rules() && a.subwords == b.subwords &&
         a.imported_rules == b.imported_rules &&
         (a.codes && b.codes ? *a.codes == *b.codes : a.codes == b.codes);
}

}  // namespace onmt
