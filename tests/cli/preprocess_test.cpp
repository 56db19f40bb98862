#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace onmt::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kValid = " -valid_src de -valid_tgt en ";
const std::string kCommand = "onmt-preprocess -train_src de -train_tgt en" + kValid;

class PreprocessProgram : public ::testing::Test {
 protected:
  // Model-written.
  PreprocessProgram() {
    folder.write("de", "der Hund schläft\n\ndie Katze sieht den Hund\nder Vogel singt\n");
    folder.write("en", "the dog sleeps\nalone\nthe cat sees the dog\nthe bird sings\n");
  }

  void expect_refusal(const std::string& command, const std::string& cause) {
    const std::vector<std::string> before = folder.names();
    const Outcome outcome = run(folder, command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << command;
    EXPECT_EQ(folder.names(), before) << command;
  }

  ScratchFolder folder;
};

TEST_F(PreprocessProgram, WritesThreeFilesAndReportsOnStandardError) {
  const Outcome outcome = run(folder, kCommand + "-subword none -save_data x -seq_length 4");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(folder.names(), ElementsAre("de", "en", "x-train.onmt", "x.src.dict", "x.tgt.dict"));
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ContainsRegex("^\\[[0-9/]{8} [0-9:]{8} WARNING\\] 1 of 3 training"));
  for (const char* part :
       {"-seq_length 5", "Training: kept 2 of 4 pairs; dropped 1 with an empty side and 1 too long",
        "source: 6 tokens, 0.00% unknown; mean length 3.0, longest 3",
        "Validation: kept 3 of 4 pairs", "source: 11 tokens, 36.36% unknown"})
    EXPECT_THAT(outcome.err, HasSubstr(part));
}

TEST_F(PreprocessProgram, ReadsPipesAndCompressedFilesLikePlainOnes) {
  const Outcome outcome =
      run(folder, kCommand + "-subword bpe -save_data plain && gzip < de | onmt-preprocess " +
                      "-train_src - -train_tgt <(sed 's/$/\\r/' en)" + kValid +
                      "-subword bpe -save_data piped");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(folder.read("plain-train.onmt") == folder.read("piped-train.onmt"));
}

TEST_F(PreprocessProgram, NotesAShrunkVocabularyAndKeepsSentencePieceQuiet) {
  const Outcome outcome =
      run(folder, kCommand + "-save_data x -subword unigram -subword_size 8000");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, ContainsRegex("only [0-9]+ shared subwords, not 8000"));
  EXPECT_THAT(lines_of(outcome.err), ::testing::Each(ContainsRegex(" (INFO|WARNING)] ")));
  EXPECT_EQ(folder.read("x.src.dict"), folder.read("x.tgt.dict"));
}

TEST_F(PreprocessProgram, LearnsSubwordsFromASampleOfALargeCorpus) {
  const Outcome outcome =
      run(folder, "seq -f '%040.0f' 30000 | tee de > en && " + kCommand +
                      "-save_data x -subword char -subword_sample_mib 1 -share_vocab false");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("a sample of 26214 out of 30000 lines"));
}

TEST_F(PreprocessProgram, SaysWhenTheSeedHasNoEffect) {
  for (const char* flags : {"-seed 1", "-seed 1 -subword char"})
    EXPECT_THAT(run(folder, kCommand + "-save_data x " + flags).err,
                HasSubstr("-seed has no effect"));
}

TEST_F(PreprocessProgram, RefusesFlagsThatCannotApplyTogether) {
  const std::string command = kCommand + "-save_data x ";
  expect_refusal(command + "-subword bpe -src_vocab_size 9", "-subword and -src_vocab_size");
  expect_refusal(command + "-subword bpe -tgt_vocab d", "-subword and -tgt_vocab");
  expect_refusal(command + "-src_vocab d -src_words_min_frequency 2", "used whole");
  expect_refusal(command + "-subword_size 9 -src_vocab_size 9", "Add -subword");
  expect_refusal(command + "-share_vocab -src_vocab_size 8 -tgt_vocab_size 9", "differ");
  expect_refusal(command + "-share_vocab -src_vocab d -tgt_vocab_size 9", "serves both sides");
  expect_refusal(command + "-seq_length 7 -src_seq_length 8 -tgt_seq_length 9", "-seq_length");
  expect_refusal("onmt-preprocess -train_src - -train_tgt - -save_data x" + kValid, "Only one");
}

TEST_F(PreprocessProgram, RefusesMissingAndMistypedFlags) {
  expect_refusal(kCommand, "-save_data is required");
  expect_refusal(kCommand + "-save_data x -seq_lenght 9", "Did you mean 'seq_length'?");
  expect_refusal(kCommand + "-save_data x -subword bpe -subword_size 9", "too small");
  expect_refusal(kCommand + "-save_data ./", "start of a file name");
}

TEST_F(PreprocessProgram, FindsAnUnwritableOutputBeforeReadingAnything) {
  folder.write("de", "\xE9\n");
  expect_refusal(kCommand + "-save_data absent/x", "Cannot write 'absent/x-train.onmt'");
}

TEST_F(PreprocessProgram, LeavesAnEarlierResultAloneWhenTheInputIsBad) {
  ASSERT_EQ(run(folder, kCommand + "-save_data x").status, 0);
  const std::string earlier = folder.read("x-train.onmt");
  folder.write("de", "gut\n\nsch\xF6n\nso\n");
  expect_refusal(kCommand + "-save_data x", "de:3:");
  EXPECT_TRUE(folder.read("x-train.onmt") == earlier);
}

TEST_F(PreprocessProgram, WritesNothingWhenTheDiskFillsUp) {
  ASSERT_EQ(run(folder, "seq 20000 | tee de > en").status, 0);
  // In KiB. The first limit stops a temporary file, the second the data set itself.
  for (const int limit : {100, 1000}) {
    const Outcome outcome =
        run(folder, fmt::format("ulimit -f {}; {} -save_data x", limit, kCommand));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("Free some space"));
    EXPECT_THAT(folder.names(), ElementsAre("de", "en"));
  }
}

TEST_F(PreprocessProgram, TakesOptionsFromAConfigFileAndLetsTheCommandLineWin) {
  folder.write("job.yml", "save_data: x\nsrc_vocab_size: 1\n");
  const Outcome outcome = run(folder, kCommand + "-config job.yml -src_vocab_size 2");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(lines_of(folder.read("x.src.dict")).size(), 6);
}

}  // namespace
}  // namespace onmt::testing
