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
  Weight output_bias;  // A row.
};

struct ImportedModel {
  Architecture architecture;
  std::optional<Codec> source;
  std::optional<Codec> target;
  Settings decoding;
  Weights weights;  // A bias may have any shape.
  // What an export needs of the model's source, by the names that follow kOriginPrefix.
  std::map<std::string, std::string> origin_metadata;
  std::map<std::string, std::string> origin_texts;

  // Sets the codecs, the embeddings and the output layer. Equal tables are tied.
  void set_words(const std::string& path, const WordTables& tables,
                 const ForeignVocabulary& source_words, const ForeignVocabulary& target_words,
                 Tokenizer source_tokenizer, Tokenizer target_tokenizer);
  // Writes a model file and commits it. `path` is for error messages.
  void save(const std::string& path, OutputFile& file) const;
};

// A checkpoint of OpenNMT-py 1, 2 or 3.
ImportedModel read_opennmt_py(const std::string& path, const ImportedTextOptions& text);

}  // namespace onmt
