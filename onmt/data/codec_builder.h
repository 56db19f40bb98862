#pragma once

#include <optional>
#include <vector>

#include "onmt/data/preprocess_options.h"
#include "onmt/text/codec.h"
#include "onmt/text/line_sample.h"

namespace onmt {

class CallerStop;

// "X.source_feature_1.dict", for the first.
std::string feature_dict_name(const std::string& prefix, Side side, Index feature);

// Derives each side's codec from the training text: first its subwords, if there are to be any,
// then its vocabularies. With -share_vocab, both sides feed one set of subwords and words.
class CodecBuilder {
 public:
  // Reads the files that the options name. `features` is how many the text seems to have.
  CodecBuilder(const PreprocessOptions& options, BySide<Index> features, ThreadPool& pool);

  // Takes raw text.
  void sample(const SentencePair& pair);
  void learn_subwords();

  const Tokenizer& tokenizer(Side side) const { return tokenizers_[side]; }

  // Takes tokenized text.
  void count(const std::vector<const SentencePair*>& pairs);
  BySide<Codec> finish(const InputForm& form);

 private:
  struct Draft {
    std::string name;  // "source", "shared", "target feature 1"
    TokenCounts counts;
    VocabularyLimits limits;
    std::optional<Vocabulary> given;

    Vocabulary finish() const;
  };

  std::span<const Side> sides() const { return options_.corpus.text_sides(); }
  Index words_of(Side side) const { return options_.share_vocab ? 0 : side - sides()[0]; }
  void draft_side(Side side, Index features);
  void take_over(const std::string& path);
  SubwordModel learn_subwords(LineSample& sample, const std::string& name,
                              const CallerStop* stop) const;

  const PreprocessOptions& options_;
  ThreadPool& pool_;
  BySide<Tokenizer> tokenizers_;
  std::vector<Draft> words_;
  std::vector<LineSample> samples_;  // One for each of those.
  BySide<std::vector<Draft>> features_;
  bool features_lag_;
};

}  // namespace onmt
