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

// Starts the name of a control token, such as a pretrained model's language code. It is a Unicode
// non-character, so no text is split into such a token.
inline constexpr std::string_view kControlMark = "\uFDD1";

// NFC with single spaces, which is the default normalisation.
std::string normalized(std::string_view line);

// Raw text to tokens and back. Cheap to copy, and thread-safe.
class Tokenizer {
 public:
  // Quirks of an imported model's tokenizer. Our own models use only `tags`.
  struct ImportedRules {
    bool keeps_unknown_pieces = false;  // An unknown piece is one <unk>, and is not split further.
    bool reads_language_tag = false;    // A leading ">>fr<<" is one token.
    bool hides_special_tokens = false;  // <unk>, <s> and control tokens are left out of text.
    std::string prefix;                 // Tokens around each line that is not empty.
    std::string suffix;
    std::vector<std::string> tags;  // At the start of a line, each of these is one token.

    void describe(OptionSet& v);
    bool operator==(const ImportedRules&) const = default;
  };

  // The default splits at white space. `subwords` cannot be combined with `words` or `codes`.
  struct Parts {
    bool uses_nfc = true;
    Index given_features = 0;  // The number of features on each word of the raw text.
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
  // Whether the tokenizer may split inside a run of non-space characters.
  bool splits_words() const {
    return has_subwords() || parts_.codes || parts_.words.rules().mode != WordRules::Mode::space;
  }
  // The number of features per token: those of its word in the raw text, then the case feature.
  Index features() const {
    return parts_.given_features + (parts_.words.rules().case_feature ? 1 : 0);
  }

  std::string normalize(std::string_view line) const;
  // The tokens, each with its features, and one space between them.
  std::string tokenize(std::string_view line) const;
  // The token without its joiners or word mark, or the token itself if nothing else remains.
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
