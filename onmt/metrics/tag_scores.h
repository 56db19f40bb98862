#pragma once

#include <array>
#include <span>
#include <string_view>

#include "onmt/text/vocabulary.h"

namespace onmt {

// Whether the tags form a span scheme: BIO, IOB1, BIOES or BILOU.
bool marks_spans(const Vocabulary& tags);

// Accuracy, and the F1 of spans that have the right label and both ends right, in percent.
//
// Spans are read as CoNLL-2003's conlleval reads them. Semantic roles are scored as CoNLL-2005's
// srl-eval does: V does not count, and C-X is one argument with the X before it.
class TagScores {
 public:
  explicit TagScores(bool are_roles) : are_roles_(are_roles) {}

  // Both are space-separated tags, equal in number.
  void add(std::string_view gold, std::string_view predicted);

  // The raw counts, for summing over workers.
  std::span<double> counts() { return counts_; }

  Index tokens() const { return Index(counts_[kTokens]); }
  double accuracy() const { return percent(counts_[kCorrect], counts_[kTokens]); }
  double precision() const { return percent(counts_[kMatched], counts_[kPredicted]); }
  double recall() const { return percent(counts_[kMatched], counts_[kGold]); }
  double f1() const { return percent(2 * counts_[kMatched], counts_[kGold] + counts_[kPredicted]); }

 private:
  enum Count { kTokens, kCorrect, kGold, kPredicted, kMatched, kCounts };

  static double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

  bool are_roles_;
  std::array<double, kCounts> counts_{};
};

}  // namespace onmt
