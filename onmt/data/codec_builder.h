#pragma once

#include <optional>
#include <vector>

#include "onmt/data/pair_stream.h"
#include "onmt/data/preprocess_options.h"
#include "onmt/text/codec.h"
#include "onmt/text/line_sample.h"
#include "onmt/text/token_counts.h"

namespace onmt {

// Derives each side's codec from the training text: first its subwords, if there are to be any,
// then its vocabulary. With -share_vocab, both sides feed one codec.
class CodecBuilder {
 public:
  // Reads the vocabularies that the options name.
  CodecBuilder(const PreprocessOptions& options, ThreadPool& pool);

  // Takes raw text.
  void sample(const SentencePair& pair);
  void learn_subwords();
  const Tokenizer& tokenizer(Side side) const { return drafts_[draft_of(side)].tokenizer; }

  // Takes tokenized text.
  void count(const std::vector<const SentencePair*>& pairs);
  BySide<Codec> finish();

 private:
  struct Draft {
    std::string name;  // "source", "target" or "shared".
    LineSample sample;
    Tokenizer tokenizer;
    TokenCounts counts;
    VocabularyLimits limits;
    std::optional<Vocabulary> given;
  };

  Index draft_of(Side side) const { return options_.share_vocab ? 0 : side; }
  void add_draft(std::string name, const PreprocessOptions::Language& language);
  void learn_subwords(Draft& draft) const;
  static Codec finish(Draft& draft);

  const PreprocessOptions& options_;
  ThreadPool& pool_;
  std::vector<Draft> drafts_;
};

}  // namespace onmt
