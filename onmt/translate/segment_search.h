#pragma once

#include <memory>
#include <optional>

#include "onmt/translate/output_checks.h"
#include "onmt/translate/segment_codec.h"
#include "onmt/translate/term_draft.h"

namespace onmt {

// The searches for one segment: decode, check, and decode again with constraints if a check fails.
// The constructor's arguments must outlive this object.
class SegmentSearch {
 public:
  SegmentSearch(Segment& segment, const Model& model, const DecodingOptions& options);

  Segment& segment() const { return segment_; }
  SearchQuery query(Index id) const;
  // Takes the result of the last query. Returns the n-best list, or nothing if it has another
  // query.
  std::optional<std::vector<Translation>> take(std::vector<Hypothesis> hypotheses);

 private:
  bool prepare_retry(const Findings& findings);

  Segment& segment_;
  const Model& model_;
  const DecodingOptions& options_;
  std::unique_ptr<TermDraft> draft_;          // Null once its searches are done.
  std::vector<std::vector<TokenId>> rivals_;  // For each of the segment's terms.
  std::unique_ptr<Segment> retry_;  // The segment, with terms for what its translations lost.
  std::optional<SegmentCodec> codec_;
  Index retries_ = 0;
  Index block_ngram_repeat_ = 0;
  Index min_length_ = 0;
  Index max_length_ = 0;
  std::vector<Translation> best_;
  Index best_faults_ = 0;
};

}  // namespace onmt
