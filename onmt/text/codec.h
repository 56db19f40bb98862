#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/text/prompt_templates.h"
#include "onmt/text/tokenizer.h"
#include "onmt/text/truecaser.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

struct EncodedText {
  std::vector<TokenId> ids;
  // The text at each position, also where its id is kUnknown, in the form that decode() takes.
  // Features are left out.
  std::vector<std::string> tokens;
  std::vector<TokenId> features;  // [positions, features]
  std::vector<float> frames;      // [positions, frame size], where the input is vectors.
};

// Describes a source that is not lines of text: vectors, or CoNLL columns.
struct InputForm {
  static constexpr Index kMaxFrameSize = 1 << 20;

  Index frame_size = 0;  // Above 0, each position is a vector, and its id is kUnknown.
  std::string columns;   // For column files, their layout as YAML. Equality ignores it.
};

struct FeatureVocabularies {
  std::vector<Vocabulary> list;
  bool lag = true;  // On the target side: a word's features are predicted one step after it.

  bool operator==(const FeatureVocabularies&) const = default;
};

// One language's tokenizer and vocabulary: raw text to ids and back. Cheap to copy, and
// thread-safe.
class Codec {
 public:
  explicit Codec(Vocabulary vocabulary, Tokenizer tokenizer = {}, FeatureVocabularies features = {},
                 InputForm form = {});

  const Vocabulary& vocabulary() const { return *vocabulary_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }
  const std::vector<Vocabulary>& features() const { return features_->list; }
  bool features_lag() const { return features_->lag; }
  const InputForm& input_form() const { return form_; }
  // A BCP 47 code, or empty if unknown. operator== ignores the language.
  const std::string& language() const { return language_; }
  // Whether a character that the vocabulary lacks becomes its bytes, and not <unk>.
  bool has_byte_fallback() const { return has_byte_fallback_; }

  // Null unless this is the source of a pretrained model. operator== ignores the prompts.
  const PromptTemplates* prompts() const { return prompts_.get(); }

  // Null unless this is a source whose subwords were learned here. operator== ignores it.
  const Truecaser* truecaser() const { return truecaser_.get(); }

  // Whether the id is <unk> or a fallback byte.
  bool is_fallback(TokenId id) const {
    return id == kUnknown || (has_byte_fallback_ && SubwordModel::is_byte(vocabulary().token(id)));
  }

  // Copies with one thing changed.
  Codec with_vocabulary(Vocabulary vocabulary) const;
  Codec with_tokenizer(Tokenizer tokenizer) const;
  Codec with_form(InputForm form) const;
  Codec with_language(std::string language) const;
  Codec with_prompts(PromptTemplates prompts) const;
  Codec with_truecaser(Truecaser truecaser) const;
  // Appends characters to an imported vocabulary, and from then on looks for them in unknown
  // pieces.
  Codec with_added_characters(const std::vector<std::string>& characters) const;
  // Appends the byte pieces that the vocabulary lacks. The tokenizer must have subwords.
  Codec with_byte_fallback() const;

  // Whether ids from `smaller` are valid here without recoding: both codecs split text alike, give
  // a token the same id, and this codec has no token for text that `smaller` writes as bytes.
  bool extends(const Codec& smaller) const;

  // The token as a vocabulary lists it: OpenNMT's placeholder "｟name：value｠" becomes "｟name｠".
  static std::string listed_form(std::string_view token);

  // Adds no <s> or </s>. A subword that the vocabulary lacks is split into smaller subwords.
  EncodedText encode(std::string_view line) const;
  // The ids that encode() gives, from the output of tokenizer().tokenize().
  std::vector<TokenId> look_up(std::string_view tokenized,
                               std::vector<TokenId>* features = nullptr) const;
  // From tokens with their features, to raw text that holds no line break. "<unk>" stays as it is.
  std::string decode(std::span<const std::string> tokens) const;

  // The names in the archive start with `prefix` and a dot.
  void store(ArchiveWriter& archive, const std::string& prefix) const;
  static Codec load(const Archive& archive, const std::string& prefix);
  static std::string stored_language(const Archive& archive, const std::string& prefix);

  bool operator==(const Codec& other) const;

 private:
  template <class Visit>
  void for_each_position(std::string_view tokenized, std::vector<TokenId>* feature_ids,
                         const Visit& visit) const;

  std::shared_ptr<const Vocabulary> vocabulary_;
  Tokenizer tokenizer_;
  std::shared_ptr<const FeatureVocabularies> features_;
  InputForm form_;
  std::string language_;
  std::shared_ptr<const PromptTemplates> prompts_;
  std::shared_ptr<const Truecaser> truecaser_;
  bool has_byte_fallback_ = false;
  bool has_added_characters_ = false;
};

}  // namespace onmt
