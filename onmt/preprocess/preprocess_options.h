#pragma once

#include <optional>
#include <string>

#include "onmt/base/options.h"
#include "onmt/preprocess/corpus_reader.h"
#include "onmt/preprocess/pair_filter.h"
#include "onmt/text/token_counts.h"
#include "onmt/text/tokenizer_options.h"

namespace onmt {

// An empty std::optional is an option that was not given, so that defaults never cause a conflict.
struct PreprocessOptions {
  struct Language {
    std::string vocab;
    std::optional<Index> vocab_size;
    std::optional<Index> words_min_frequency;
    std::vector<Index> feat_vocab_sizes;
    std::vector<Index> feat_min_frequencies;
    std::optional<Index> seq_length;
    TokenizerOptions tokenizer;

    VocabularyLimits vocabulary_limits() const;
    VocabularyLimits feature_limits(Index feature) const;
  };

  static constexpr Index kVocabSize = 50'000;
  static constexpr Index kSubwordSampleMib = 16;
  static constexpr Index kSeed = 3425;

  CorpusFiles train;
  CorpusFiles valid;
  CorpusFiles test;
  Index valid_size = 0;
  CorpusOptions corpus;
  FilterOptions filters;
  Normalization normalization = Normalization::nfc;
  std::string features_vocabs_prefix;
  bool time_shift_feature = true;
  Index report_progress_every = 100'000;
  Language src;
  Language tgt;
  std::string save_data;
  std::optional<Index> seq_length;
  std::string vocab_from;
  bool share_vocab = false;
  bool chooses_sharing = false;  // Not an option. True if -share_vocab was not given.
  SubwordKind subword = SubwordKind::automatic;
  bool byte_fallback = true;
  std::optional<Index> subword_size;
  std::optional<Index> subword_sample_mib;
  std::optional<Index> seed;
  Index threads = 0;

  const Language& language(Side side) const { return side == kSource ? src : tgt; }

  bool names_subwords() const { return subword > SubwordKind::none; }

  void describe(OptionSet& v);

  // Refuses conflicting options; `typed` lists those that the user set. In the result, options for
  // both sides are copied to `src` and `tgt`, and `subword` is none if another option implies
  // words.
  PreprocessOptions checked(const Settings& typed) const;
};

}  // namespace onmt
