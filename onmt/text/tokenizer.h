#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/text/bpe_codes.h"
#include "onmt/text/subword_model.h"
#include "onmt/text/word_splitter.h"

namespace onmt {

class Archive;
class ArchiveWriter;

// NFC with single spaces: the form in which tokenizers see their text, unless told otherwise.
std::string normalized(std::string_view line);

// Raw text to tokens and back. Cheap to copy, and thread-safe.
class Tokenizer {
 public:
  // What is particular to a model's text. All but `tags` come from imported models.
  struct ImportedRules {
    bool keeps_unknown_pieces = false;  // As one <unk> each, not spelled with smaller pieces.
    bool reads_language_tag = false;    // A leading ">>fr<<" is one token.
    std::string prefix;                 // Tokens around each line that is not empty.
    std::string suffix;
    std::vector<std::string> tags;  // At the start of a line, each of these is one token.

    void describe(OptionSet& v);
    bool operator==(const ImportedRules&) const = default;
  };

  // By default it splits at white space. SentencePiece excludes rules and codes.
  struct Parts {
    bool uses_nfc = true;
    Index given_features = 0;  // On each word of the raw text.
    WordSplitter words;
    std::shared_ptr<const BpeCodes> codes;
    std::optional<SubwordModel> subwords;
    ImportedRules imported_rules;
  };

  Tokenizer() = default;
  explicit Tokenizer(Parts parts) : parts_(std::move(parts)) {}
  explicit Tokenizer(SubwordModel subwords) { parts_.subwords = std::move(subwords); }

  const Parts& parts() const { return parts_; }
  bool has_subwords() const { return parts_.subwords.has_value(); }
  const SubwordModel& subwords() const { return parts_.subwords.value(); }
  const std::vector<std::string>& tags() const { return parts_.imported_rules.tags; }
  bool has_rules() const { return parts_.codes || parts_.words.rules() != WordRules{}; }
  // Whether it may split text anywhere but at white space.
  bool splits_words() const {
    return has_subwords() || parts_.codes || parts_.words.rules().mode != WordRules::Mode::space;
  }
  // On each token: those given, which all pieces of a word share, and then its case.
  Index features() const {
    return parts_.given_features + (parts_.words.rules().case_feature ? 1 : 0);
  }

  std::string normalize(std::string_view line) const;
  // The tokens, each with its features, and one space between them.
  std::string tokenize(std::string_view line) const;
  // A token without its joiners or word mark, unless that is all there is.
  std::string word_in(std::string_view token) const;
  // The result holds no line break, whatever the tokens hold.
  std::string detokenize(std::span<const std::string> tokens) const;

  void store(ArchiveWriter& archive, const std::string& prefix) const;
  static Tokenizer load(const Archive& archive, const std::string& prefix);

  bool operator==(const Tokenizer& other) const;

 private:
  std::string split(std::string_view text, std::string_view features) const;
  std::string tokens_of(std::string text) const;

  Parts parts_;
};

}  // namespace onmt
