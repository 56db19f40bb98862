#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "onmt/base/random.h"
#include "onmt/io/archive.h"
#include "onmt/models/model_file.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// The parent, `m`, has learned to translate rows of three numbers.
class FineTuning : public TinyRun {
 protected:
  void SetUp() override {
    write_numbers("old", 300, "", "");
    succeed(prepare("old") + " && " + small + "-data old -save_model m -end_epoch 5");
  }

  // NAME.en and NAME.de, and others to validate on. Each line ends with those words.
  void write_numbers(const std::string& name, int lines, const char* english, const char* german) {
    constexpr std::array kEnglish = {"one", "two", "three", "four", "five"};
    constexpr std::array kGerman = {"eins", "zwei", "drei", "vier", "fünf"};
    for (const std::string suffix : {"", ".valid"}) {
      std::string source;
      std::string target;
      for (int line = 0; line < (suffix.empty() ? lines : 20); ++line) {
        const std::array row = {random.next() % 5, random.next() % 5, random.next() % 5};
        source += fmt::format("{} {} {} {}\n", kEnglish[row[0]], kEnglish[row[1]], kEnglish[row[2]],
                              english);
        target +=
            fmt::format("{} {} {} {}\n", kGerman[row[0]], kGerman[row[1]], kGerman[row[2]], german);
      }
      folder.write(name + suffix + ".en", source);
      folder.write(name + suffix + ".de", target);
    }
  }

  static std::string prepare(const std::string& name, const std::string& flags = "") {
    return fmt::format(
        "onmt-preprocess -train_src {0}.en -train_tgt {0}.de -valid_src {0}.valid.en "
        "-valid_tgt {0}.valid.de -save_data {0} {1}",
        name, flags);
  }

  double loss(const std::string& model, const std::string& name) const {
    double total = 0;
    for (const std::string& line : lines_of(
             succeed(fmt::format("onmt-translate -model {0} -src {1}.valid.en -tgt {1}.valid.de "
                                 "-score_only -output - -threads 1",
                                 model, name))
                 .out))
      total -= std::stod(line);
    return total;
  }

  std::string translations(const std::string& model, const std::string& name) const {
    return succeed(
               fmt::format("onmt-translate -model {} -src {}.valid.en -output - -threads 1 -raw",
                           model, name))
        .out;
  }

  Random random{1};
  const std::string small =
      "onmt-train -threads 1 -layers 1 -rnn_size 16 -word_vec_size 16 -param_init 0.5 "
      "-encoder_type brnn "
      "-global_attention dot -dropout 0 -optim adam -learning_rate 0.02 -max_batch_size 10 "
      "-max_sent_length 12 ";
  const std::string tune = "onmt-train -threads 1 -data new -save_model tuned -train_from ";
};

TEST_F(FineTuning, WithNoOptionItImprovesTheModelAndReportsBleuAndChrf) {
  write_numbers("new", 300, "", "vier vier");
  succeed(prepare("new") + " && onmt-model quantize m -output_model small");
  for (const std::string parent : {"small", "m"}) {
    EXPECT_THAT(succeed(tune + parent + " -overwrite").err, HasSubstr("Recipe: fine-tuning"));
    EXPECT_LT(loss("tuned", "new"), loss("m", "new") / 2) << parent;
  }
  const auto scores = nlohmann::json::parse(folder.read("tuned_summary.json")).at("final_scores");
  const std::string bleu = fmt::format("{:.2f}", scores.at("BLEU").get<double>());
  EXPECT_THAT(succeed("onmt-score new.valid.de", translations("tuned", "new")).out,
              HasSubstr("BLEU = " + bleu));
  EXPECT_THAT(folder.read("tuned_report.html"),
              AllOf(HasSubstr("Final BLEU</dt><dd><b>" + bleu), HasSubstr("Final chrF")));
}

TEST_F(FineTuning, TheBestModelIsNeverWorseThanTheStart) {
  write_numbers("new", 40, "", "");
  succeed(prepare("new", "-vocab_from m") + " && " + tune + "m -learning_rate 0.2 -end_epoch 1");
  EXPECT_GT(loss("tuned_checkpoint.safetensors", "new"), 2 * loss("m", "new"));
  EXPECT_EQ(loss("tuned", "new"), loss("m", "new"));
}

TEST_F(FineTuning, ItLearnsANewCharacter) {
  write_numbers("new", 300, "", "€");
  succeed(prepare("new", "-vocab_from m") + " && " + tune +
          "m -learning_rate 0.03 -max_batch_size 10 -end_epoch 3");
  EXPECT_THAT(lines_of(translations("tuned", "new")), ::testing::Each(::testing::EndsWith(" €")));
}

TEST_F(FineTuning, MergingAddsPiecesHarmlesslyAndTheResultMixesWithItsParent) {
  write_numbers("new", 100, "quarks", "Quarks");
  succeed(prepare("new") + " && " + tune +
          "m -update_vocab merge -learning_rate 1e-9 -train_steps 1");
  EXPECT_THAT(
      std::string(Archive(folder.path("tuned_checkpoint.safetensors")).text("target.vocabulary")),
      HasSubstr("\n▁Quarks\n"));
  EXPECT_EQ(translations("tuned_checkpoint.safetensors", "old"), translations("m", "old"));

  succeed(tune + "tuned -continue -learning_rate 0.01 -train_steps 20");
  succeed(
      "onmt-model average m tuned -weights 1000000 1 -output_model old_mix && "
      "onmt-model average m tuned -weights 1 1000000 -output_model new_mix");
  EXPECT_NEAR(loss("old_mix", "old"), loss("m", "old"), 0.5);
  EXPECT_NEAR(loss("new_mix", "new"), loss("tuned", "new"), 0.1);
}

TEST_F(FineTuning, TheParentStaysTheBestUntilItsNewPiecesAreLearned) {
  succeed(prepare("old", "-subword_size 22") + " && " + small +
          "-data old -save_model letters -end_epoch 5");
  write_numbers("new", 100, "", "");
  const std::string command =
      tune + "letters -update_vocab merge -auto_resume -learning_rate 1e-4 -train_steps ";
  succeed(prepare("new") + " && " + command + "1 && " + command + "2");
  EXPECT_EQ(loss("tuned", "new"), loss("letters", "new"));
  EXPECT_THAT(folder.read("tuned_summary.json"), HasSubstr("chrF"));
}

TEST_F(FineTuning, AWordModelTakesDataThatWasSplitIntoSubwords) {
  write_numbers("new", 100, "quarks", "Quarks");
  succeed(prepare("old", "-subword none") + " && " + small +
          "-data old -save_model words -end_epoch 1");
  EXPECT_THAT(
      succeed(prepare("new") + " && " + tune + "words -update_vocab merge -end_epoch 1").err,
      HasSubstr("The target vocabulary keeps 9 tokens, gains 1 and loses 0"));
}

TEST_F(FineTuning, ItFitsItsScheduleToATimeLimit) {
  write_numbers("new", 300, "", "");
  // So many copies of the data that no machine gets through them.
  std::string data;
  for (int copy = 0; copy < 150; ++copy) data += " new";
  succeed(prepare("new", "-vocab_from m"));
  // On a slow machine, the start alone may use up a short limit.
  bool is_fitted = false;
  for (int seconds = 3; !is_fitted && seconds < 100; seconds *= 3) {
    succeed(
        "onmt-train -threads 1 -save_model tuned -overwrite -train_from m -max_batch_size 1 "
        "-time_limit " +
        std::to_string(seconds) + " -data" + data);
    const auto summary = nlohmann::json::parse(folder.read("tuned_summary.json"));
    EXPECT_THAT(summary.at("reason").get<std::string>(), HasSubstr("-time_limit"));
    is_fitted = ::testing::Value(succeed("onmt-model info tuned_checkpoint.safetensors").out,
                                 ::testing::ContainsRegex("train_steps: [1-9]"));
  }
  EXPECT_TRUE(is_fitted);
}

TEST_F(FineTuning, UnrelatedRunsAreNotAveraged) {
  succeed(small + "-data old -save_model other -end_epoch 5 -seed 2");
  expect_refusal("onmt-model average m other -output_model mean", "unrelated");
  expect_refusal("onmt-model average m_epoch[45]* -weights 1 -output_model mean",
                 "one weight for each");
  succeed("onmt-model average m_epoch[45]* -output_model mean");
  succeed("onmt-model average m other -allow_unrelated -output_model ruined");
}

TEST_F(FineTuning, FrozenParametersKeepTheirValuesAndHaveNoMoments) {
  const std::string command = small + "-data old -average_decay 0.5 -save_model ";
  succeed(command + "a -end_epoch 1");
  succeed(command +
          "b -end_epoch 1 -train_from a -freeze encoder source_embedding generator.weight");
  const auto values = [&](const std::string& run, const std::string& name) {
    const Archive archive(folder.path(run + "_checkpoint.safetensors"), kModelFormat);
    if (!archive.contains(name)) return std::vector<float>();
    return std::vector(archive.array<float>(name).begin(), archive.array<float>(name).end());
  };
  for (const std::string name :
       {"encoder.forward.0.bias", "source_embedding", "generator.weight"}) {
    EXPECT_EQ(values("b", name), values("a", name)) << name;
    EXPECT_THAT(values("b", "training.mean." + name), ::testing::IsEmpty()) << name;
    EXPECT_THAT(values("a", "training.mean." + name), ::testing::Not(::testing::IsEmpty())) << name;
  }
  EXPECT_NE(values("b", "generator.bias"), values("a", "generator.bias"));

  succeed(command + "b -end_epoch 2 -train_from b -continue -freeze source_embedding");
  EXPECT_NE(values("b", "encoder.forward.0.bias"), values("a", "encoder.forward.0.bias"));
  expect_refusal(command + "c -freeze encoders", "Its groups are attention, decoder, encoder");
}

}  // namespace
}  // namespace onmt::testing
