#pragma once

#include "onmt/metrics/tag_scores.h"
#include "onmt/text/analysis.h"

namespace onmt {

// Scores of parts of speech, trees, predicates and roles, in percent.
//
// UAS and LAS follow the CoNLL 2018 evaluation: punctuation counts, and a relation's subtype, as in
// nmod:poss, does not. The roles of a predicate that only one side has are all wrong.
class AnalysisScores {
 public:
  struct Score {
    std::string_view name;
    double value;
  };

  // The parts that `gold` lacks are not scored.
  void add(const Analysis& gold, const Analysis& predicted);

  // The raw counts, for summing over workers.
  std::span<double> counts() { return counts_; }
  TagScores& roles() { return roles_; }

  // The accuracy of the tags, UAS, LAS and predicate F1, as far as they were scored.
  std::vector<Score> of_syntax() const;

 private:
  enum Count {
    kTags,
    kRightTags,
    kWords,
    kRightHeads,
    kRightRelations,
    kPredicates,
    kRightPredicates,
    kCounts
  };

  void add_predicates(const Analysis& gold, const Analysis& predicted);

  std::array<double, kCounts> counts_{};
  TagScores roles_{/*are_roles=*/true};
};

}  // namespace onmt
