// Another toolkit's translation model, in our terms.
#pragma once

#include "onmt/import/stored_tensors.h"
#include "onmt/models/model_options.h"
#include "onmt/text/codec.h"

namespace onmt {

// A foreign list of tokens in our order: the special ones, then the rest.
class ForeignVocabulary {
 public:
  // Their spellings there. `begin` is what the decoder reads first, which may be any token.
  struct Specials {
    std::string pad;
    std::string unknown;
    std::string begin;
    std::string end;
  };

  ForeignVocabulary(const std::vector<std::string>& tokens, const Specials& specials);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  Index foreign_size() const { return foreign_size_; }
  // For each of our ids, theirs, or -1.
  const std::vector<Index>& origins() const { return origins_; }

 private:
  Index foreign_size_;
  std::vector<Index> origins_;
  Vocabulary vocabulary_{std::vector<std::string>()};
};

// In the foreign order of tokens.
struct WordTables {
  Weight source;
  Weight target;
  Weight output;
  Weight output_bias;  // A column.
};

struct ImportedModel {
  Architecture architecture;
  std::optional<Codec> source;
  std::optional<Codec> target;
  Settings decoding;
  Weights weights;  // A bias may be a column.

  // Takes the vocabularies and their tables. Tables that are equal become one.
  void set_words(const std::string& path, const WordTables& tables,
                 const ForeignVocabulary& source_words, const ForeignVocabulary& target_words,
                 Tokenizer source_tokenizer, Tokenizer target_tokenizer);
};

}  // namespace onmt
