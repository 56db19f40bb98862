#include "onmt/preprocess/preprocess.h"

#include "onmt/base/random.h"
#include "onmt/data/dataset.h"
#include "tests/base/refusal.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

std::string random_text(Index lines, Index seed) {
  Random random(seed);
  std::string text;
  for (Index line = 0; line < lines; ++line) {
    for (Index words = 1 + random.below(8); words > 0; --words)
      text += fmt::format("{:x} ", random.below(1 + random.below(5000)));
    text += '\n';
  }
  return text;
}

class Preprocess : public ::testing::Test {
 protected:
  // Validates on the training text, unless a test has named other files.
  Dataset prepare(std::string_view source, std::string_view target) {
    options.train.sides[kSource] = {folder.write("train.src", source)};
    options.train.sides[kTarget] = {folder.write("train.tgt", target)};
    if (options.valid.sides[kSource].empty())
      options.valid.sides[kSource] = {options.train.sides[kSource]};
    if (options.valid.sides[kTarget].empty())
      options.valid.sides[kTarget] = {options.train.sides[kTarget]};
    options.save_data = folder.path("x");
    preprocess(options);
    return Dataset(options.save_data);
  }

  ScratchFolder folder;
  PreprocessOptions options{.subword = SubwordKind::none};
};

TEST_F(Preprocess, DropsEmptyAndLongPairsAndRemembersTheLinesOfTheRest) {
  options.seq_length = 2;
  options.tgt.seq_length = 3;
  const Dataset data = prepare("a b\n\u00A0\nc\nd d d\nb\n", "x y x\ny\n\ny\nx\n");
  ASSERT_EQ(data.train_size(), 2);
  EXPECT_EQ(data.train_pairs(1, 1)[0].line, 5);
  EXPECT_EQ(data.source_codec().vocabulary(), Vocabulary({"b", "a"}));
  EXPECT_THAT(data.train_pairs(0, 1)[0].source, ElementsAre(5, 4));
  EXPECT_THAT(data.train_pairs(0, 1)[0].target, ElementsAre(4, 5, 4));
  EXPECT_FALSE(data.shares_vocabulary());
}

TEST_F(Preprocess, KeepsLongValidationPairsWithTheirReferencesAsWritten) {
  options.seq_length = 1;
  options.valid.sides[kSource] = {folder.write("valid.src", "\na new a\n")};
  options.valid.sides[kTarget] = {folder.write("valid.tgt", "x\n x\te\u0301\n")};
  const Dataset data = prepare("a\n", "x\n");
  ASSERT_EQ(data.valid().size(), 1);
  EXPECT_EQ(data.valid().line(0), 2);
  EXPECT_THAT(data.valid().source(0), ElementsAre(4, kUnknown, 4));
  EXPECT_EQ(data.valid_reference(0), " x\te\u0301");
}

TEST_F(Preprocess, AcceptsBlankLinesAtTheEndOfOneFile) {
  EXPECT_EQ(prepare("a\nb", "x\ny\n\n \n").train_size(), 2);
  EXPECT_EQ(prepare("a\nb\n\n", "x\ny").train_size(), 2);
}

TEST_F(Preprocess, RefusesUnequalLineCountsNamingBoth) {
  EXPECT_THAT([&] { prepare("a\nb", "x\n"); }, IsRefusedWith("2 in", "train.src", "1 in"));
  EXPECT_THAT([&] { prepare("a\n", "x\n\ny\n"); }, IsRefusedWith("1 in", "3 in", "train.tgt"));
}

TEST_F(Preprocess, TreatsSpecialTokensInTheTextAsUnknown) {
  EXPECT_THAT(prepare("a </s> <s> <blank> <unk>\n", "x\n").train_pairs(0, 1)[0].source,
              ElementsAre(4, kUnknown, kUnknown, kUnknown, kUnknown));
}

TEST_F(Preprocess, LimitsEachVocabularyBySizeOrFrequency) {
  options.src.vocab_size = 1;
  options.tgt.words_min_frequency = 2;
  const Dataset data = prepare("a b b\n", "x y y z z z\n");
  EXPECT_EQ(data.source_codec().vocabulary(), Vocabulary({"b"}));
  EXPECT_EQ(data.target_codec().vocabulary(), Vocabulary({"z", "y"}));
}

TEST_F(Preprocess, CountsBothSidesForASharedVocabulary) {
  options.share_vocab = true;
  options.tgt.vocab_size = 2;
  const Dataset data = prepare("a a b c\n", "b b x\n");
  EXPECT_TRUE(data.shares_vocabulary());
  EXPECT_EQ(data.target_codec().vocabulary(), Vocabulary({"b", "a"}));
}

TEST_F(Preprocess, ReusesTheVocabularyOfAnEarlierRun) {
  const Dataset earlier = prepare("a b b\n", "x\n");
  options.src.vocab = folder.path("x.src.dict");
  const Dataset later = prepare("c a\n", "y\n");
  EXPECT_EQ(later.source_codec(), earlier.source_codec());
  EXPECT_THAT(later.train_pairs(0, 1)[0].source, ElementsAre(kUnknown, 5));
}

TEST_F(Preprocess, FailsWithAdviceWhenNothingIsLeft) {
  EXPECT_THAT([&] { prepare("", ""); }, IsRefusedWith("no line with text"));
  options.seq_length = 2;
  EXPECT_THAT([&] { prepare("a b c\n", "x\n"); }, IsRefusedWith("-seq_length 3"));
  options.src.words_min_frequency = 2;
  EXPECT_THAT([&] { prepare("a\n", "x\n"); }, IsRefusedWith("source vocabulary is empty"));
}

TEST_F(Preprocess, StoresTheIdsThatTheCodecGivesAtTranslationTime) {
  options.subword = SubwordKind::unigram;
  options.subword_size = 100;
  const std::string text = random_text(300, 1) + "▁ ▅▅ <s>\n";
  const Dataset data = prepare(text, text);
  const std::vector<std::string> lines = lines_of(text);
  ASSERT_EQ(data.train_size(), 301);
  for (Index i = 0; i < data.train_size(); ++i)
    ASSERT_THAT(data.train_pairs(i, 1)[0].source,
                ::testing::ElementsAreArray(data.source_codec().encode(lines[i]).ids));
}

TEST_F(Preprocess, WritesTheSameBytesOnAnyNumberOfThreads) {
  for (const SubwordKind kind : {SubwordKind::none, SubwordKind::bpe, SubwordKind::unigram}) {
    const Index lines = kind == SubwordKind::none ? 20'000 : 500;  // Words span several blocks.
    options.subword = kind;
    if (kind != SubwordKind::none) options.subword_size = 200;
    const auto bytes_with = [&](Index threads) {
      options.threads = threads;
      EXPECT_EQ(prepare(random_text(lines, 1), random_text(lines, 2)).train_size(), lines);
      return folder.read("x-train.onmt") + folder.read("x.src.dict") + folder.read("x.tgt.dict");
    };
    EXPECT_TRUE(bytes_with(1) == bytes_with(3));
  }
}

}  // namespace
}  // namespace onmt::testing
