#include <set>

#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::HasSubstr;

class LanguageModelRun : public TinyRun {
 protected:
  void train_lm(const std::string& flags) const {
    succeed(
        "onmt-train -model_type lm -data text -save_model lm -overwrite -layers 1 -rnn_size 16 "
        "-word_vec_size 16 -dropout 0 -optim adam -learning_rate 0.03 -decay_method linear "
        "-param_init 0 -train_steps 200 -save_every_epochs 0 -threads 1 " +
        flags);
  }

  const std::string lm = "-model lm -src - -output - ";
};

TEST_F(LanguageModelRun, ScoresAndContinuesLines) {
  folder.write("text", "a b c\n\na b d\n");
  succeed(
      "onmt-preprocess -data_type monotext -train text -valid text -vocab_size 10 -save_data text");
  expect_refusal("onmt-train -data text -save_model new", "Add -model_type lm");
  for (const char* flags : {"-bptt 2", "-decoder_type transformer -transformer_ff 8"}) {
    train_lm(flags);
    const Outcome scored = succeed("onmt-lm score " + lm, "a b c\n\nc b a\n");
    const auto scores = lines_of(scored.out);
    ASSERT_EQ(scores.size(), 3);
    EXPECT_NEAR(std::stod(scores[0]), 0.693 / 4, 0.03) << flags;  // One choice in four tokens.
    EXPECT_GT(std::stod(scores[2]), 1);
    EXPECT_THAT(scored.err, HasSubstr("over 8 tokens"));

    const std::string prefixes = "\na\na b\n\n\n\n\n\n\n\n\n\n";
    const std::string sampled = succeed("onmt-lm sample -temperature 0.5 " + lm, prefixes).out;
    const auto lines = lines_of(sampled);
    EXPECT_THAT(std::set(lines.begin(), lines.end()), ::testing::ElementsAre("a b c", "a b d"));
    EXPECT_EQ(succeed("onmt-lm sample -temperature 0.5 -batch_size 1 " + lm, prefixes).out,
              sampled);
    EXPECT_EQ(succeed("onmt-lm sample -temperature 0 -max_length 1 " + lm, "a\n").out, "a b\n");
  }
  expect_refusal("onmt-lm score -temperature 2 " + lm, "no effect without sample");
  expect_refusal("onmt-lm " + lm, "-action is required");
}

TEST_F(LanguageModelRun, SteersATranslation) {
  succeed(train + "-end_epoch 1 -save_model m");
  const std::string line = lines_of(folder.read("train.de"))[0] + "\n";
  folder.write("text", line);
  const std::string prepare =
      "onmt-preprocess -data_type monotext -train text -valid text -save_data text ";
  const std::string translate =
      "onmt-translate -model m -src - -output - -max_sent_length 40 -lm_model lm -lm_weight 10";
  succeed(prepare);
  train_lm("");
  expect_refusal(translate, "-vocab_from MODEL");
  succeed(prepare + "-vocab_from m_best.safetensors");
  train_lm("");
  expect_refusal(translate + " -save_attention lm_best.safetensors", "would replace");
  EXPECT_EQ(succeed(translate, "one two three four five\n").out, line);
}

}  // namespace
}  // namespace onmt::testing
