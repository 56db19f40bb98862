#pragma once

#include <optional>
#include <vector>

#include "onmt/preprocess/preprocess_options.h"
#include "onmt/preprocess/text_survey.h"
#include "onmt/text/codec.h"
#include "onmt/text/line_sample.h"

namespace onmt {

class CallerStop;

// "X.source_feature_1.dict" for feature 0 of the source.
std::string feature_dict_name(const std::string& prefix, Side side, Index feature);

// Builds each side's codec from the training text: first the subword model, if any, then the
// vocabularies. With a shared vocabulary, both sides feed one subword model and one word count.
class CodecBuilder {
 public:
  // Reads the files that the options name. `features` is the number found on the first line.
  CodecBuilder(const PreprocessOptions& options, BySide<Index> features, ThreadPool& pool);

  // Decides whether the sides share subwords, and learns the subwords from the raw `text`.
  void learn_subwords(PairStream& text, const TextSurvey& survey);

  // If the codecs of -vocab_from have language tags, adds the tags of this text to them.
  void add_tags(const TextSurvey& survey);

  const Tokenizer& tokenizer(Side side) const { return tokenizers_[side]; }

  // Counts the tokens and features of tokenized pairs.
  void count(const std::vector<const SentencePair*>& pairs);
  BySide<Codec> finish(const InputForm& form, const BySide<std::string>& languages);

 private:
  struct VocabularyBuilder {
    std::string name;  // "source", "shared", "target feature 1"
    TokenCounts counts;
    VocabularyLimits limits;
    std::optional<Vocabulary> given;

    Vocabulary finish() const;
  };

  std::span<const Side> sides() const { return options_.corpus.text_sides(); }
  // The side's index in words_.
  Index vocabulary_of(Side side) const { return is_shared_ ? 0 : side - sides()[0]; }
  void set_up_side(Side side, Index features);
  void inherit_codecs(const std::string& path);
  VocabularyBuilder& add_feature(Side side, const VocabularyLimits& limits);
  std::vector<LineSample> sample(PairStream& text);
  SubwordModel learn_model(LineSample& sample, Index corpus_bytes, const std::string& name,
                           const CallerStop* stop) const;
  void note_unknown_characters(const std::vector<const SentencePair*>& pairs, Side side);
  BySide<bool> sides_with_bytes() const;

  const PreprocessOptions& options_;
  ThreadPool& pool_;
  BySide<Tokenizer> tokenizers_;
  std::vector<VocabularyBuilder> words_;
  BySide<std::vector<VocabularyBuilder>> features_;
  Truecaser::Learner source_case_;
  bool features_lag_;
  bool is_shared_;
  bool has_learned_ = false;
  BySide<std::optional<Codec>> inherited_;  // The codecs of -vocab_from.
  BySide<bool> has_unknown_characters_{};
};

}  // namespace onmt
