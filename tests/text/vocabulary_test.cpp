#include "onmt/text/vocabulary.h"

#include "onmt/text/dict_file.h"
#include "onmt/text/line_sample.h"
#include "onmt/text/token_counts.h"
#include "tests/base/refusal.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

const std::string kSpecialLines = "<blank> 1\n<unk> 2\n<s> 3\n</s> 4\n";

Vocabulary dict(const std::string& text) {
  const ScratchFolder folder;
  return read_dict(folder.write("x.dict", text));
}

Vocabulary counted(const std::vector<std::string_view>& lines, VocabularyLimits limits,
                   Index threads = 1) {
  ThreadPool pool(threads);
  TokenCounts counts(pool);
  counts.add(lines);
  return counts.vocabulary(limits);
}

TEST(Vocabulary, NumbersWordsAfterTheSpecialTokens) {
  const Vocabulary vocabulary({"b", "a"});
  EXPECT_EQ(vocabulary.size(), 6);
  EXPECT_EQ(vocabulary.id("b"), 4);
  EXPECT_EQ(vocabulary.id("c"), kUnknown);
  EXPECT_EQ(vocabulary.token(5), "a");
  EXPECT_EQ(vocabulary.token(kEnd), "</s>");
  EXPECT_THROW(vocabulary.token(6), Error);
}

TEST(Vocabulary, NeverYieldsAControlIdForText) {
  const Vocabulary vocabulary({"a"});
  for (const std::string_view special : kSpecialTokens) EXPECT_EQ(vocabulary.id(special), kUnknown);
}

TEST(Vocabulary, DiffersWhenTwoWordsSwap) {
  EXPECT_NE(Vocabulary({"ab", "c"}), Vocabulary({"c", "ab"}));
  EXPECT_NE(Vocabulary({"ab", "c"}), Vocabulary({"a", "bc"}));
}

TEST(DictFile, IsWrittenAsOpenNmtDoesAndReadBack) {
  const ScratchFolder folder;
  const Vocabulary vocabulary({"süß", "7"});
  OutputFile file(folder.path("x.dict"));
  write_dict(vocabulary, file);
  file.commit();
  EXPECT_EQ(folder.read("x.dict"), kSpecialLines + "süß 5\n7 6\n");
  EXPECT_EQ(read_dict(file.path()), vocabulary);
}

TEST(DictFile, AcceptsCountsOtherSpacesAndDecomposedAccents) {
  EXPECT_EQ(dict("\uFEFF" + kSpecialLines + " a\t5 120\r\ne\u0301\u00A06\n\n"),
            Vocabulary({"a", "é"}));
}

TEST(DictFile, KeepsTheIdsOfWordsThatNoTextCanMatch) {
  const Vocabulary vocabulary = dict(kSpecialLines + "10\u00A0000 5\ne\u0301 6\né 7\nz 8\n");
  EXPECT_EQ(vocabulary.id("é"), 6);
  EXPECT_EQ(vocabulary.id("z"), 7);
}

TEST(DictFile, TakesOpenNmtPysCountsForCountsAndNotForIds) {
  EXPECT_EQ(dict("<unk>\t1\n<blank>\t1\nthe\t1200\n7\t5\nend\n"), Vocabulary({"the", "7", "end"}));
}

TEST(DictFile, NamesTheLineThatIsWrong) {
  EXPECT_THAT([] { dict("a whole sentence\n"); }, IsRefusedWith("x.dict:1:", "a token"));
  EXPECT_THAT([] { dict(kSpecialLines + "a 6\n"); }, IsRefusedWith("x.dict:5:", "'TOKEN 5'"));
  EXPECT_THAT([] { dict(kSpecialLines + "a 5\na 6\n"); }, IsRefusedWith("x.dict:6:", "id 5"));
  EXPECT_THAT([] { dict(""); }, IsRefusedWith("x.dict", "no words"));
}

TEST(TokenCounts, RanksByFrequencyThenSpellingOnAnyNumberOfThreads) {
  for (const Index threads : {1, 2, 5})
    EXPECT_EQ(counted({"z c <s>", "b z", "a z b <s>"}, {}, threads),
              Vocabulary({"z", "b", "a", "c"}));
}

TEST(TokenCounts, KeepsToBothLimits) {
  const std::vector<std::string_view> lines = {"a a a b b c"};
  EXPECT_EQ(counted(lines, {.size = 1}), Vocabulary({"a"}));
  EXPECT_EQ(counted(lines, {.min_frequency = 2}), Vocabulary({"a", "b"}));
}

TEST(LineSample, FillsItsBudgetFromTheWholeStreamInOrder) {
  const auto sampled = [](Index seed) {
    LineSample sample(4 * 200, Random(seed));
    for (int i = 1000; i < 10000; ++i) sample.add(std::to_string(i));
    return sample.take();
  };
  const std::vector<std::string> lines = sampled(1);
  ASSERT_EQ(lines.size(), 200);
  EXPECT_TRUE(std::ranges::is_sorted(lines));
  EXPECT_NEAR(std::stoi(lines[100]), 5500, 1000);
  EXPECT_EQ(lines, sampled(1));
  EXPECT_NE(lines, sampled(2));
}

}  // namespace
}  // namespace onmt::testing
