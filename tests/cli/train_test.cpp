#include <fmt/core.h>

#include <filesystem>

#include "onmt/io/archive.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::MatchesRegex;
using ::testing::Not;

class Train : public TinyRun {
 protected:
  bool are_equal(const std::string& a, const std::string& b) const {
    return folder.read(a + ".safetensors") == folder.read(b + ".safetensors");
  }
  std::string metadata(const std::string& name, const std::string& key) const {
    return Archive(folder.path(name + ".safetensors")).metadata(key);
  }
};

TEST_F(Train, WritesEpochFilesTheBestModelAndOpenNmtsLogLines) {
  const Outcome outcome = succeed(train + "-save_model m -end_epoch 2 -log_file log");
  EXPECT_THAT(folder.names(),
              AllOf(IsSupersetOf({"m_best.safetensors", "m_checkpoint.safetensors"}),
                    Contains(MatchesRegex(R"(m_epoch2_[0-9]+\.[0-9]{2}\.safetensors)"))));
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(
      folder.read("log"),
      AllOf(ContainsRegex("Epoch 2 ; Iteration 6/6 ; Optim Adam LR 0.020000 ; Source tokens/s"),
            ContainsRegex("INFO] Validation perplexity: [0-9]+\\.[0-9]{2}\n")));
}

TEST_F(Train, KeepsTheOldExtensionForOldScripts) {
  succeed("onmt-train -config tiny.yml -data data-train.t7 -save_model m -epochs 1");
  succeed(
      "onmt-translate -model m_epoch1_*.t7 -src valid.en && onmt-translate -model m -src valid.en");
  EXPECT_THAT(folder.names(), Contains("m_best.t7"));
}

TEST_F(Train, TheSameSeedGivesTheSameBytesOnAnyNumberOfThreads) {
  const std::string command = train + "-train_steps 4 -rnn_size 130 -dropout_input ";
  succeed(command + "-save_model a");
  succeed(command + "-save_model b -threads 3");
  succeed(command + "-save_model c -seed 1");
  EXPECT_TRUE(are_equal("a_checkpoint", "b_checkpoint"));
  EXPECT_FALSE(are_equal("a_best", "c_best"));
}

TEST_F(Train, ContinuingGivesTheWeightsOfAnUnbrokenRun) {
  const std::string recipe = "-average_decay 0.1 -warmup_steps 3 -start_decay_at 1 -accum_count 2 ";
  succeed(train + recipe + "-save_model whole -train_steps 8");
  succeed(train + recipe + "-save_model parts -train_steps 4");
  const Outcome second =
      succeed("onmt-train -data data -save_model parts -train_from parts -continue -train_steps 8");
  EXPECT_THAT(second.err, HasSubstr("-train_steps changes from 4 to 8"));
  EXPECT_TRUE(are_equal("whole_checkpoint", "parts_checkpoint"));
}

TEST_F(Train, ContinuingAppliesANewRateAndRefusesWhatCannotChange) {
  succeed(train + "-save_model m -end_epoch 1 -start_decay_at 1");
  const std::string again = "onmt-train -data data -save_model m -train_from m -continue ";
  expect_refusal(again + "-rnn_size 16", "has -rnn_size 8, which cannot change to 16");
  expect_refusal(again + "-optim sgd", "-optim adam, which cannot change");
  expect_refusal("onmt-train -data data -save_model n -train_from m_best.safetensors -continue",
                 "no training state");
  EXPECT_THAT(succeed(again).err, HasSubstr("nothing left to train"));
  EXPECT_THAT(succeed(again + "-end_epoch 2 -learning_rate 0.005").err, HasSubstr("LR 0.005000"));
}

TEST_F(Train, AnEarlierRunIsReplacedOnlyOnRequest) {
  succeed(train + "-save_model m -train_steps 1 && " + train + "-save_model other -train_steps 1");
  expect_refusal(train + "-save_model m", "is from an earlier run");
  expect_refusal(train + "-save_model m -train_from m", "is from an earlier run");
  expect_refusal(train + "-save_model m -train_from other -continue", "is from an earlier run");
  succeed(train + "-save_model m -train_steps 2 -overwrite");
  EXPECT_THAT(metadata("m_checkpoint", "state"), HasSubstr("updates: 2"));
}

TEST_F(Train, ScoresFromOtherDataAreForgottenOnContinuing) {
  succeed(train + "-save_model m -end_epoch 3");
  folder.write("valid.de", "zz zz\nzz\nzz\nzz\nzz\nzz\n");
  succeed(preprocess + " -save_data data");
  const std::string before = metadata("m_best", "data");
  succeed(train + "-save_model m -train_from m -continue -end_epoch 4");
  EXPECT_NE(metadata("m_best", "data"), before);
  EXPECT_THAT(metadata("m_checkpoint", "state"), HasSubstr("validations_since_best: 0"));
}

TEST_F(Train, ARarelyRefreshedAverageDoesNotKeepTheRandomStart) {
  succeed(train + "-save_model a -train_steps 6 -average_decay 0.002");
  succeed(train + "-save_model b -train_steps 6 -average_decay 0.002 -average_every 100");
  EXPECT_TRUE(are_equal("a_best", "b_best"));
}

TEST_F(Train, PerplexityBreaksTiesInBleu) {
  folder.write("valid.de", "Der\nDer\nDer\nDer\nDer\nDer\n");  // No 4-grams, so BLEU stays 0.
  succeed(preprocess + " -save_data data");
  succeed(train +
          "-save_model m -validation_metric bleu -valid_steps 1 -train_steps 3 -max_sent_length 1");
  EXPECT_THAT(metadata("m_checkpoint", "state"), HasSubstr("validations_since_best: 0"));
}

TEST_F(Train, AFlagOverridesAShippedRecipeWithoutAWarning) {
  const Outcome outcome =
      succeed("onmt-train -config quickstart -data data -save_model m -rnn_size 8 -dry_run");
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("overrides")));
}

TEST_F(Train, OutlivesTheReaderOfItsLog) {
  succeed(train + "-save_model m -end_epoch 3 -report_every 1 2>&1 | true");
  EXPECT_THAT(metadata("m_checkpoint", "state"), HasSubstr("updates: 18"));
}

TEST_F(Train, FineTuningNeedsTheModelsVocabularyAndSaysHowToGetIt) {
  succeed(preprocess + " -save_data data -subword bpe -subword_size 100");
  succeed(train + "-save_model m -train_steps 1");
  const std::string prepare =
      "onmt-preprocess -train_src valid.en -train_tgt valid.de -valid_src valid.en -valid_tgt "
      "valid.de -save_data new ";
  const std::string tune = "onmt-train -data new -train_from m -save_model tuned -train_steps 1";
  succeed(prepare + "-subword none");
  expect_refusal(tune, "-vocab_from m_best.safetensors");
  succeed(prepare + "-vocab_from m_best.safetensors && " + tune);
  const std::string again = "mv new-train.onmt old && " + prepare;
  succeed(again + "-vocab_from m && cmp old new-train.onmt");
  succeed(again + "-vocab_from data && cmp old new-train.onmt");
}

TEST_F(Train, ARunThatEndsWithinAnEpochStillValidatesAndSaves) {
  const Outcome outcome = succeed(train + "-save_model m -train_steps 2 -validation_metric bleu");
  EXPECT_THAT(outcome.err, HasSubstr("Validation BLEU: "));
  EXPECT_EQ(metadata("m_best", "validation_metric"), "BLEU");
}

TEST_F(Train, StopsEarlyAndKeepsTheBestNotTheLast) {
  const Outcome outcome = succeed(
      train +
      "-save_model m -end_epoch 0 -early_stopping 2 -decay_method none -save_every_epochs 0");
  EXPECT_THAT(outcome.err, HasSubstr("-early_stopping 2 validations brought no new best"));
  EXPECT_THAT(metadata("m_checkpoint", "state"),
              AllOf(HasSubstr("validations_since_best: 2"),
                    HasSubstr("best_score: " + metadata("m_best", "validation_score"))));
}

TEST_F(Train, ADivergedRunFailsAndSavesNothing) {
  const Outcome outcome = run(folder, train + "-save_model m -optim sgd -learning_rate 1e30");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("diverged"));
  EXPECT_THAT(folder.names(), Not(Contains(HasSubstr("safetensors"))));
}

TEST_F(Train, AFileSizeLimitIsFoundBeforeAnyTraining) {
  succeed(train + "-save_model m -end_epoch 1");
  const std::vector<std::string> before = folder.names();
  const std::string checkpoint = folder.read("m_checkpoint.safetensors");
  const Outcome outcome =
      run(folder, "ulimit -f 8; " + train + "-save_model m -train_from m -continue -end_epoch 2");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("ulimit -f"), Not(HasSubstr("Iteration"))));
  EXPECT_EQ(folder.names(), before);
  EXPECT_TRUE(folder.read("m_checkpoint.safetensors") == checkpoint);
}

TEST_F(Train, RefusesWrongOptionsAndFiles) {
  const std::string command = train + "-save_model m ";
  expect_refusal(command + "-learning_rte 1", "Did you mean 'learning_rate'?");
  expect_refusal(command + "-dropout 1", "-dropout must be below 1");
  expect_refusal(command + "-heads 2",
                 "no effect without -encoder_type or -decoder_type transformer");
  EXPECT_THAT(succeed(command + "-dry_run -brnn_merge concat -residual").err,
              ::testing::AllOf(HasSubstr("-brnn_merge has no effect"),
                               HasSubstr("-residual has no effect")));
  expect_refusal(command + "-share_embeddings", "-share_vocab");
  expect_refusal(command + "-enc_layers 2 -dec_layers 1", "-bridge dense");
  expect_refusal(command + "-precision tf32", "no effect without a GPU");
  expect_refusal(command + "-log_file tiny.yml", "-log_file and -config");
  expect_refusal("onmt-train -config . -data data -save_model m", "folder");
  expect_refusal(command + "-continue", "-train_from");
  expect_refusal(train + "-save_model missing/m", "Cannot write 'missing/m");
  expect_refusal("onmt-train -data train.en -save_model m", "is not an onmt data set");
  folder.write("typo.yml", "layers: 1\nrnn_sise: 4\n");
  expect_refusal("onmt-train -data data -save_model m -config typo.yml", "typo.yml:2: 'rnn_sise'");
}

TEST_F(Train, WarnsWhereOpenNmtWouldReadTheOptionsOtherwise) {
  const Outcome outcome = succeed(train + "-save_model m -train_steps 1 -rnn_size 4 -input_feed");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("-rnn_size 4 overrides tiny.yml:2"),
                                 HasSubstr("A bare -input_feed means true here")));
  EXPECT_THAT(metadata("m_best", "architecture"), HasSubstr("rnn_size: 4"));
}

TEST_F(Train, ShowsABarOnATerminalAndPlainLinesInTheLog) {
  const Outcome outcome = succeed(fmt::format(
      "TERM=xterm script -qec '{} -save_model m -end_epoch 1 -log_file log' /dev/null", train));
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("tokens/s .* left"), Not(HasSubstr("Iteration"))));
  EXPECT_THAT(folder.read("log"), AllOf(HasSubstr("Iteration 6/6"), Not(HasSubstr("\033"))));
}

// The largest would take minutes, so theirs stop at the plan.
TEST_F(Train, EveryRecipeRuns) {
  succeed(
      preprocess +
      " -save_data data -share_vocab -seq_length 6 && sed -E 's/[^ ]+/B-X/g' train.en > tags && "
      "onmt-preprocess -train_src train.en -train_tgt tags -check_plength -save_data tags");
  folder.write("trees", "Go\tVB\t0\troot\tgo.01\t(V*)\n");
  succeed("onmt-preprocess -train trees -valid trees -format lisa -save_data lisa");
  int recipes = 0;
  for (const auto& recipe : std::filesystem::directory_iterator(source_path("config"))) {
    const bool tags = read_file(recipe.path()).find("seqtagger") != std::string::npos;
    const std::string name = recipe.path().stem();
    const bool is_large = name.starts_with("transformer-b") || name == "student";
    succeed(
        fmt::format("onmt-train -config '{}' -data {} -save_model m{} -train_steps 1 -dry_run {}",
                    recipe.path().string(),
                    name == "lisa" ? "lisa"
                    : tags         ? "tags"
                                   : "data",
                    ++recipes, is_large));
  }
  EXPECT_GE(recipes, 10);
}

}  // namespace
}  // namespace onmt::testing
