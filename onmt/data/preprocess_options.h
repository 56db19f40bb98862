#pragma once

#include <optional>
#include <string>

#include "onmt/base/options.h"
#include "onmt/text/subword_model.h"
#include "onmt/text/token_counts.h"

namespace onmt {

// An option without a value was not given, which tells a conflict from a default.
struct PreprocessOptions {
  struct Language {
    std::string train;
    std::string valid;
    std::string vocab;
    std::optional<Index> vocab_size;
    std::optional<Index> words_min_frequency;
    std::optional<Index> seq_length;

    VocabularyLimits vocabulary_limits() const;
  };

  static constexpr Index kVocabSize = 50'000;
  static constexpr Index kSeqLength = 50;
  static constexpr Index kSubwordSize = 8'000;
  static constexpr Index kSubwordSampleMib = 16;
  static constexpr Index kSeed = 3425;

  Language src;
  Language tgt;
  std::string save_data;
  std::optional<Index> seq_length;
  std::string vocab_from;
  bool share_vocab = false;
  SubwordKind subword = SubwordKind::none;
  std::optional<Index> subword_size;
  std::optional<Index> subword_sample_mib;
  std::optional<Index> seed;
  Index threads = 0;

  void describe(OptionSet& v);

  // Refuses options that cannot apply together. In the result, what holds for both languages is
  // set in each of them.
  PreprocessOptions checked() const;
};

}  // namespace onmt
