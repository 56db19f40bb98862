// Another toolkit's translation model, in our terms, and a reader for each toolkit.
#pragma once

#include "onmt/import/import_model.h"
#include "onmt/import/stored_tensors.h"

namespace onmt {

// Another toolkit's vocabulary in our order: the special tokens, then the rest.
class ForeignVocabulary {
 public:
  // That toolkit's special tokens. `begin` is the decoder's first input, which may be any token.
  struct Specials {
    std::string pad;
    std::string unknown;
    std::string begin;
    std::string end;
  };

  ForeignVocabulary(const std::vector<std::string>& tokens, const Specials& specials);

  const Vocabulary& vocabulary() const { return vocabulary_; }
  Index foreign_size() const { return foreign_size_; }
  // For each of our ids, the other toolkit's id, or -1.
  const std::vector<Index>& origins() const { return origins_; }

 private:
  Index foreign_size_;
  std::vector<Index> origins_;
  Vocabulary vocabulary_{std::vector<std::string>()};
};

// The embeddings and the output layer, with rows in the other toolkit's order.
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

  // Sets the codecs, the embeddings and the output layer. Equal tables are tied.
  void set_words(const std::string& path, const WordTables& tables,
                 const ForeignVocabulary& source_words, const ForeignVocabulary& target_words,
                 Tokenizer source_tokenizer, Tokenizer target_tokenizer);
};

// A MarianMT folder, such as an OPUS-MT model. A `language_tag` that is not empty is put before
// each source that has no tag.
ImportedModel read_marian(const std::string& folder, const std::string& language_tag);
// A checkpoint of OpenNMT-py 1, 2 or 3.
ImportedModel read_opennmt_py(const std::string& path, const ImportedTextOptions& text);

}  // namespace onmt
