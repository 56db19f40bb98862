#include "onmt/metrics/analysis_scores.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace onmt::testing {
namespace {

TEST(AnalysisScores, CountPunctuationIgnoreSubtypesAndChargeForWrongPredicates) {
  const Analysis gold{{"PRP$", "NN", "VB", "."},
                      {1, 2, 2, 2},
                      {"nmod:poss", "nsubj", "root", "punct"},
                      {{2}},
                      {"B-A0 I-A0 B-V O"}};
  const Analysis found{{"PRP$", "VB", "VB", "."},
                       {1, 2, 2, 1},
                       {"nmod", "obj", "root", "punct"},
                       {{1, 2}},
                       {"B-A0 B-V O O", "B-A0 I-A0 B-V O"}};
  AnalysisScores scores;
  scores.add(Analysis::from_line(gold.to_line()), found);
  std::string text;
  for (const auto& [name, value] : scores.of_syntax())
    text += fmt::format("{} {:.0f}; ", name, value);
  EXPECT_EQ(text, "POS 75; UAS 75; LAS 50; Predicate F1 67; ");
  EXPECT_EQ(scores.roles().precision(), 50);
  EXPECT_EQ(scores.roles().recall(), 100);
}

}  // namespace
}  // namespace onmt::testing
