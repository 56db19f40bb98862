// Text of a shape that takes a special path to keep its time linear.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "onmt/base/unicode.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/text/bpe_codes.h"
#include "onmt/text/subword_model.h"

namespace onmt::testing {
namespace {

std::string times(int count, std::string_view text) {
  return replaced(std::string(count, 'x'), "x", text);
}

TEST(LongRuns, OfUnknownCharactersStayOnePiece) {
  const SubwordModel model =
      SubwordModel::of_bpe_pieces(std::array<SubwordModel::Piece, 3>{{{"▁"}, {"a"}, {"▁a"}}});
  const std::string run = times(20000, "語");
  EXPECT_EQ(model.split_verbatim("a" + run + "a a"), "▁a " + run + " a ▁a");
}

TEST(LongRuns, OfCombiningMarksLoseNone) {
  const std::string text = to_nfc("q" + times(5000, "\u0301\u0323") + " e\u0301");
  EXPECT_TRUE(text.starts_with("q\u0323\u0323") && text.ends_with(" é"));
  EXPECT_EQ(std::ranges::count(code_points(text), U'\u0323'), 5000);
  EXPECT_EQ(std::ranges::count(code_points(text), U'\u0301'), 5000);
}

TEST(LongRuns, GetEachMergeEverywhereBeforeTheNext) {
  const BpeCodes codes({"#version: 0.2", "aa a", "a a"}, "codes");
  EXPECT_EQ(fmt::to_string(fmt::join(codes.split(times(1001, "a") + "b"), " ")),
            times(499, "aa ") + "aaa b");
}

TEST(LongRuns, OfAttributesAreNoTag) {
  EXPECT_GT(tag_length("<a" + times(64, " b='<'") + ">", 0), 0);
  EXPECT_EQ(tag_length("<a" + times(65, " b='<'") + ">", 0), 0);
}

}  // namespace
}  // namespace onmt::testing
