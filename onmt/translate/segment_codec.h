#pragma once

#include <map>
#include "onmt/models/model.h"
#include "onmt/search/beam.h"
#include "onmt/translate/segment.h"

namespace onmt {

// Turns a segment into a search query, and each hypothesis back into text. The constructor's
// arguments must outlive the codec.
class SegmentCodec {
 public:
  SegmentCodec(const Segment& segment, const Model& model, const DecodingOptions& options);

  SearchQuery query(Index id) const;
  Translation decode(Hypothesis hypothesis) const;
  // For the first token of each of the hypothesis's words: how strongly it attends to a span of the
  // source. The sentence must need alignment.
  std::map<TokenId, float> attention_by_word(TextSpan source, Hypothesis hypothesis) const;

 private:
  void remove_prompt(Hypothesis& hypothesis) const;
  EncodedText encode_term(const std::string& text) const;
  std::string replacement_for(const std::string& source_token) const;
  std::vector<std::string> tokens_of(const Hypothesis& hypothesis) const;
  std::vector<TextSpan> places_of(std::span<const std::string> tokens, std::size_t length) const;
  void place_terms(const Hypothesis& hypothesis, std::vector<TextSpan>& places,
                   Translation& translation) const;
  std::string attention_record(const Hypothesis& hypothesis,
                               std::span<const std::string> tokens) const;

  const Segment& segment_;
  const Codec& source_;
  const Codec& target_;
  const DecodingOptions& options_;
  std::vector<TokenId> source_ids_;     // With the prompt.
  Index first_source_ = 0;              // Where the segment's own tokens start in source_ids_.
  std::vector<TokenId> before_target_;  // The prompt's part of the target.
  EncodedText prefix_;
  std::vector<EncodedText> terms_;
  std::vector<TextSpan> source_tokens_;  // Byte spans; only with terms or alignment.
};

}  // namespace onmt
