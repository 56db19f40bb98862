#pragma once

#include <optional>
#include <vector>

#include "onmt/preprocess/preprocess_options.h"
#include "onmt/preprocess/text_survey.h"
#include "onmt/text/codec.h"
#include "onmt/text/line_sample.h"

namespace onmt {

class CallerStop;

// "X.source_feature_1.dict", for the first.
std::string feature_dict_name(const std::string& prefix, Side side, Index feature);

// Derives each side's codec from the training text: first its subwords, if there are to be any,
// then its vocabularies. Sides that share a vocabulary feed one set of subwords and words.
class CodecBuilder {
 public:
  // Reads the files that the options name. `features` is how many the text seems to have.
  CodecBuilder(const PreprocessOptions& options, BySide<Index> features, ThreadPool& pool);

  // Decides whether the sides share subwords, and learns them. It reads all of the raw `text`.
  void learn_subwords(PairStream& text, const TextSurvey& survey);

  // If -vocab_from has tags, it gains those of this text.
  void add_tags(const TextSurvey& survey);

  const Tokenizer& tokenizer(Side side) const { return tokenizers_[side]; }

  // Takes tokenized text.
  void count(const std::vector<const SentencePair*>& pairs);
  BySide<Codec> finish(const InputForm& form, const BySide<std::string>& languages);

 private:
  struct Draft {
    std::string name;  // "source", "shared", "target feature 1"
    TokenCounts counts;
    VocabularyLimits limits;
    std::optional<Vocabulary> given;

    Vocabulary finish() const;
  };

  std::span<const Side> sides() const { return options_.corpus.text_sides(); }
  Index words_of(Side side) const { return is_shared_ ? 0 : side - sides()[0]; }
  void draft_side(Side side, Index features);
  void take_over(const std::string& path);
  Draft& add_feature(Side side, const VocabularyLimits& limits);
  std::vector<LineSample> sample(PairStream& text) const;
  SubwordModel learn_subwords(LineSample& sample, Index corpus_bytes, const std::string& name,
                              const CallerStop* stop) const;
  void note_unknown_characters(const std::vector<const SentencePair*>& pairs, Side side);
  BySide<bool> sides_with_bytes() const;

  const PreprocessOptions& options_;
  ThreadPool& pool_;
  BySide<Tokenizer> tokenizers_;
  std::vector<Draft> words_;
  BySide<std::vector<Draft>> features_;
  bool features_lag_;
  bool is_shared_;
  bool has_learned_ = false;
  BySide<std::optional<Codec>> taken_over_;  // With -vocab_from.
  BySide<bool> has_unknown_characters_{};
};

}  // namespace onmt
