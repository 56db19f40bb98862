#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "onmt/translate/segment_codec.h"

namespace onmt {

// Finds the model's own word for each glossary term of a sentence, so that the term can replace it.
// The sentence is decoded without its terms, and then the source of each missing term is decoded
// alone. The constructor's arguments must outlive this object.
class TermDraft {
 public:
  TermDraft(const Segment& segment, const Model& model, const DecodingOptions& options);

  static bool is_needed(const Segment& segment);

  SearchQuery query(Index id) const;
  // Takes the result of the last query. Returns whether it has another query.
  bool take(const std::vector<Hypothesis>& hypotheses);

  // Empty unless the drafts have all terms already.
  std::vector<Translation>& translations() { return translations_; }
  // For each of the segment's terms, as in RequiredTerm.
  const std::vector<std::vector<TokenId>>& rivals() const { return rivals_; }

 private:
  struct MissingTerm {
    std::size_t index;
    std::map<TokenId, float> attention;  // From the draft's words.
  };

  void take_drafts(const std::vector<Hypothesis>& hypotheses);
  void choose_rivals(const Hypothesis& alone);

  const Segment& segment_;
  const Model& model_;
  const DecodingOptions& options_;
  Segment searched_;
  std::optional<SegmentCodec> codec_;
  std::vector<Translation> translations_;
  std::deque<MissingTerm> missing_;
  std::vector<std::vector<TokenId>> rivals_;
};

}  // namespace onmt
