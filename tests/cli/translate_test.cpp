#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

class Translate : public TinyRun {
 protected:
  void SetUp() override {
    TinyRun::SetUp();
    succeed(train + "-save_model m -end_epoch 2 -beam_size 3");
  }

  const std::string translate = "onmt-translate -threads 1 -model m ";
  const std::string piped = translate + "-src - -output - ";
};

TEST_F(Translate, LineIAnswersLineIWhateverTheBatchSize) {
  const std::vector<std::string> sentences = lines_of(folder.read("valid.en"));
  const std::vector<std::string> answers =
      lines_of(succeed(piped + "-with_score -batch_size 1", folder.read("valid.en")).out);
  std::string input;
  std::string expected;
  for (std::size_t i = 0; i < 250; ++i) {
    const std::size_t pick = i * i % 7;
    input += (pick < 4 ? sentences[pick] : i % 2 == 0 ? "" : " \t") + "\n";
    expected += (pick < 4 ? answers.at(pick) : "\t0.0000") + "\n";
  }
  for (const std::string size : {"2", "64"})
    EXPECT_EQ(succeed(piped + "-with_score -batch_size " + size, input).out, expected) << size;
}

TEST_F(Translate, WritesNLinesForEachInputLineBestFirst) {
  const std::string best = succeed(piped, "The dog sleeps.\n").out;
  const std::vector<std::string> lines =
      lines_of(succeed(piped + "-n_best 3", "\nThe dog sleeps.").out);
  ASSERT_THAT(lines, SizeIs(6));
  EXPECT_EQ(lines[2], "");
  EXPECT_EQ(lines[3] + "\n", best);
  EXPECT_NE(lines[4], lines[3]);
}

TEST_F(Translate, TakesItsDefaultsFromTheModel) {
  EXPECT_THAT(succeed(piped).err, HasSubstr("beam size 3"));
  EXPECT_THAT(succeed(piped + "-beam_size 7").err, HasSubstr("beam size 7"));
}

TEST_F(Translate, GivesItsOwnOutputTheSameGoldScore) {
  const std::string command = translate + "-src valid.en -max_sent_length 100 -max_length_ratio 0 ";
  succeed(command + "-output own");
  const std::string log = succeed(command + "-tgt own").err;
  ASSERT_THAT(log, AllOf(HasSubstr("GOLD 6: "), ContainsRegex("GOLD AVG SCORE: .*, GOLD PPL: ")));
  const auto first_value = [&](const std::string& label) {
    return std::stod(log.substr(log.find(label) + label.size()));
  };
  EXPECT_NEAR(first_value("GOLD SCORE: "), first_value("PRED SCORE: "), 0.011);
}

TEST_F(Translate, ReportsPerplexityWithoutTheLengthPenalty) {
  const auto summary = [&](const std::string& flags) {
    const std::string log = succeed(piped + "-beam_size 1 " + flags, "The dog sleeps.\n").err;
    return lines_of(log.substr(log.find("PRED AVG SCORE"))).at(0);
  };
  EXPECT_EQ(summary("-length_penalty average"), summary(""));
}

TEST_F(Translate, AnswersAPipeBeforeItCloses) {
  const Outcome outcome = succeed("coproc " + piped +
                                  "; echo 'The dog sleeps.' >&${COPROC[1]}"
                                  "; read -r -t 100 answer <&${COPROC[0]} && echo \"$answer\"");
  EXPECT_EQ(outcome.out, succeed(piped, "The dog sleeps.\n").out);
}

TEST_F(Translate, TranslatesAnEndlessLineInPartsAndKeepsTheCount) {
  std::string endless;
  for (int i = 0; i < 6000; ++i) endless += "dog ";
  const Outcome outcome = succeed(piped, "a\n" + endless + "\nb\n");
  EXPECT_THAT(lines_of(outcome.out), SizeIs(3));
  EXPECT_THAT(outcome.err, HasSubstr("of 6002 source tokens"));
}

TEST_F(Translate, TakesAndGivesRawTextWithSubwords) {
  succeed(preprocess + " -save_data data -subword bpe -subword_size 100 -share_vocab");
  succeed(train + "-save_model m2 -end_epoch 1");
  const Outcome outcome = succeed("onmt-translate -model m2 -src valid.en -output -");
  EXPECT_THAT(lines_of(outcome.out), SizeIs(6));
  EXPECT_THAT(outcome.out, Not(HasSubstr("▁")));
}

TEST_F(Translate, SaysWhereTheOutputWentIfNoneWasNamed) {
  EXPECT_THAT(succeed(translate + "-src valid.en").err, HasSubstr("Wrote 'pred.txt'"));
  EXPECT_THAT(succeed(translate + "-src valid.en -output o").err, Not(HasSubstr("Wrote")));
}

TEST_F(Translate, RefusesBadInputAndLeavesTheOldOutput) {
  folder.write("pred.txt", "old\n");
  expect_refusal(translate + "-src -", "standard input:2", "fine\ncaf\xe9\n");
  expect_refusal(translate + "-src valid.en -tgt train.de",
                 "valid.en has 6 lines and train.de has 48");
  expect_refusal(translate + "-src train.en -tgt valid.de",
                 "train.en has 48 lines and valid.de has 6");
  expect_refusal(translate + "-src valid.en -n_best 4", "-beam_size 3");
  expect_refusal(translate + "-src missing", "'missing'");
  expect_refusal(translate + "-src pred.txt", "would replace 'pred.txt'");
  expect_refusal("onmt-translate -model absent -src valid.en", "There is no model 'absent'");
  expect_refusal("onmt-translate -model data-train.onmt -src valid.en", "is not an onmt model");

  std::string model = folder.read("m_best.safetensors");
  folder.write("cut", model.substr(0, model.size() / 2));
  model[model.size() / 2] ^= 1;
  folder.write("flipped", model);
  expect_refusal("onmt-translate -model cut -src valid.en", "'cut' is damaged");
  expect_refusal("onmt-translate -model flipped -src valid.en", "'flipped' is damaged");
  EXPECT_EQ(folder.read("pred.txt"), "old\n");
}

TEST_F(Translate, FailsWhenItsOutputCannotBeWritten) {
  const Outcome outcome = run(folder, translate + "-src valid.en -output /dev/full");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("No space left"));
}

}  // namespace
}  // namespace onmt::testing
