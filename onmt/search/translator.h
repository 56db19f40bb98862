#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onmt/models/score_pairs.h"
#include "onmt/search/beam_search.h"

namespace onmt {

struct Translation {
  std::string text;
  double score = 0;  // Normalised as the options say.
  double log_prob = 0;
  Index tokens = 0;  // Without </s>.
  bool is_truncated = false;
  std::string attention;  // If asked for: OpenNMT's record, without the line's number.
};

// Sorts sentences into batches by length, and answers in the order asked.
class Translator {
 public:
  Translator(const TranslationModel& model, const DecodingOptions& options, Index batch_size,
             const LanguageModel* fused = nullptr);

  // Exactly n_best translations for each source. Those of an empty one are empty.
  std::vector<std::vector<Translation>> translate(std::span<const EncodedText> sources);

  // Nothing for a pair whose source is empty.
  std::vector<std::optional<PairScore>> score(std::span<const EncodedText> sources,
                                              std::span<const EncodedText> targets);

 private:
  std::string replacement_for(const std::string& source_token) const;
  Translation spell_out(const Hypothesis& hypothesis, const EncodedText& source) const;

  const TranslationModel& model_;
  DecodingOptions options_;
  Index batch_size_;
  BeamSearch search_;
  Context scoring_;
};

}  // namespace onmt
