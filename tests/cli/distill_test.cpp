// The jobs in which one model makes or picks the data for another.
#include <fmt/format.h>

#include "onmt/distill/teacher_input.h"
#include "tests/cli/tiny_run.h"
#include "tests/support/cuda.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// The languages are lists of four words from eight, which translate one to one.
class Teacher : public TinyRun {
 protected:
  void SetUp() override {
    Random random(1);
    for (int line = 0; line < 200; ++line) {
      std::array<std::string, 2> pair;
      for (int word = 0; word < 4; ++word) {
        const Index number = 2 * Index{word} + random.below(2);
        pair[0] += fmt::format("{}s{}", word > 0 ? " " : "", char('a' + number));
        pair[1] += fmt::format("{}t{}", word > 0 ? " " : "", char('a' + number));
      }
      english += pair[0] + "\n";
      german += pair[1] + "\n";
    }
    folder.write("a.en", english);
    folder.write("a.de", german);
    succeed(forward + "-subword none -save_data data");
    succeed(
        "onmt-train -data data -save_model teacher -encoder_type brnn -layers 1 -rnn_size 24 "
        "-word_vec_size 16 "
        "-dropout 0 -optim adam -learning_rate 0.03 -decay_method none -max_batch_size 16 "
        "-end_epoch 10 "
        "-save_every_epochs 0 -html_report false -threads 1");
  }

  std::string english;
  std::string german;
  const std::string forward =
      "onmt-preprocess -train_src a.en -train_tgt a.de -valid_src a.en -valid_tgt a.de ";
  const std::string distill =
      "onmt-distill -teacher teacher -src a.en -valid_src v.en -valid_tgt v.de -layers 1 -rnn_size "
      "16 -word_vec_size 16 "
      "-transformer_ff 16 -max_batch_size 16 -learning_rate 0.02 -warmup_steps 5 -dropout 0.01 "
      "-threads 1 ";

  void write_validation() const {
    folder.write("v.en", "sa sc se sg\n\nsb sc sf sg\n");
    folder.write("v.de", "ta tc te tg\n\ntb tc tf tg\n");
  }
};

TEST_F(Teacher, CleaningDropsAndListsThePairsThatAreNotTranslations) {
  folder.write("b.en", english + "sa sc se sg\n");
  folder.write("b.de", german + "tb td\ttf th\n");
  const std::string clean = "onmt-preprocess -clean_model teacher -valid_size 1 -save_data clean ";
  EXPECT_THAT(succeed(clean + "-train_src b.en -train_tgt b.de -clean_threshold -0.1").err,
              HasSubstr("1 that are not translations"));
  EXPECT_THAT(folder.read("clean.dropped.tsv"),
              ::testing::MatchesRegex(
                  "line\tscore\tsource\ttarget\n201\t-[0-9.]+\tsa sc se sg\ttb td tf th\n"));
  expect_refusal(clean + "-train_src b.de -train_tgt b.en", "from en to de");
  expect_refusal(forward + "-save_data x -clean_threshold 0.5", "-clean_model");
}

TEST_F(Teacher, CleaningScoresThePairThatFollowsAFullBlock) {
  std::string sources, targets;
  for (int copy = 0; copy < 10; ++copy) sources += english, targets += german;
  folder.write("b.en", sources + "sa sc se sg\n");
  folder.write("b.de", targets + "tb td tf th\n");
  succeed(
      "onmt-preprocess -clean_model teacher -train_src b.en -train_tgt b.de -valid_src a.en "
      "-valid_tgt a.de "
      "-clean_threshold -0.1 -save_data clean");
  EXPECT_THAT(folder.read("clean.dropped.tsv"), HasSubstr("\n2001\t"));
}

TEST_F(Teacher, BackTranslationsAreFilteredAndEvenOneKeepsItsTag) {
  folder.write("mono.en", "sb sd sf sh\nsb sd sf sh\n");
  std::string sources, targets;
  for (int line = 0; line < 150; ++line) {
    sources += fmt::format("ta {}\n", line);
    targets += fmt::format("sa {}\n", line);
  }
  folder.write("b.de", sources);
  folder.write("b.en", targets);
  EXPECT_THAT(
      succeed("onmt-preprocess -train_src b.de -train_tgt b.en -valid_src b.de -valid_tgt b.en "
              "-reverse_model teacher -mono_tgt mono.en -filter_duplicates -save_data both")
          .err,
      HasSubstr("kept 151 of 152"));
  EXPECT_THAT(folder.read("both.src.dict"), HasSubstr(">>synthetic<<"));
}

TEST_F(Teacher, BackTranslationAddsTaggedPairsAndReusesItsWork) {
  folder.write("mono.en", english + "\n");
  folder.write("v.de", "ta\n");
  folder.write("v.en", lines_of(english)[0]);
  const std::string both =
      "onmt-preprocess -train_src a.de -train_tgt a.en -valid_src v.de -valid_tgt v.en -save_data "
      "both -reverse_model teacher ";
  const auto lines = lines_of(english);
  const auto in_validation = std::ranges::count(lines, lines[0]);
  EXPECT_THAT(succeed(both + "-mono_tgt mono.en").err,
              AllOf(HasSubstr("Back-translated 200 lines, and found 0"), HasSubstr("from de to en"),
                    HasSubstr(fmt::format("kept {} of 400", 400 - in_validation))));
  EXPECT_THAT(folder.read("both.src.dict"), HasSubstr(">>synthetic<<"));
  const std::string data = folder.read("both-train.onmt");
  EXPECT_THAT(succeed(both + "-mono_tgt -", english).err,
              HasSubstr("Back-translated 0 lines, and found 200"));
  EXPECT_EQ(folder.read("both-train.onmt"), data);
  succeed(
      "onmt-train -data both -save_model m -rnn_size 8 -word_vec_size 8 -train_steps 3 "
      "-bidirectional_epochs 1 -threads 1");
  EXPECT_THAT(succeed("onmt-translate -model m -src v.de -output - -max_sent_length 4").err,
              Not(HasSubstr("tag")));
  expect_refusal(both, "-mono_tgt");
  expect_refusal(both + "-mono_tgt missing", "missing");
}

TEST_F(Teacher, DistillingEndsWithOneFileAndATableAndIsSafeToKillAndRepeat) {
  write_validation();
  std::vector<std::string> names = folder.names();
  const std::string job = distill + "-end_epoch 10 -save_model ";
  EXPECT_THAT(succeed(job + "student").out,
              ::testing::ContainsRegex("Student [ |0-9.]* 100.00 . *100.00"));
  names.emplace_back("student.safetensors");
  EXPECT_THAT(folder.names(), ::testing::UnorderedElementsAreArray(names));
  const Outcome used = succeed("onmt-translate -model student -src v.en -output -");
  EXPECT_EQ(used.out, folder.read("v.de"));
  EXPECT_THAT(used.err, HasSubstr("in int8, with its shortlist; beam size 1"));

  EXPECT_THAT(succeed(job + "student").err, HasSubstr("is this job's student already"));
  expect_refusal(job + "student -seed 2", "add -overwrite");
  expect_refusal(job + "teacher", "would open 'teacher_best.safetensors'");

  succeed(job +
          "again & until [ -e again.work/*/run_checkpoint.safetensors -o -e again.safetensors ]; "
          "do sleep 0.005; done; kill -9 $!; wait");
  succeed(job + "again");
  EXPECT_TRUE(folder.read("again.safetensors") == folder.read("student.safetensors"));
}

TEST_F(Teacher, DistillingTakesAnEnsembleAndAPipe) {
  write_validation();
  const Outcome outcome = succeed(
      "onmt-distill -teacher teacher teacher_best.safetensors -src a.en -valid_src - -valid_tgt "
      "v.de "
      "-min_sentences 0 -layers 1 -rnn_size 16 -word_vec_size 16 -transformer_ff 16 -train_steps 1 "
      "-threads 1 -save_model student",
      folder.read("v.en"));
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("Teacher [ |0-9.]* 100.00 "));
}

TEST_F(Teacher, DistillingLeavesOutTranslationsThatAreCutShort) {
  succeed(
      "onmt-train -data data -train_from teacher -save_model curt -max_sent_length 2 -train_steps "
      "1 -threads 1");
  const Outcome outcome =
      run(folder,
          "onmt-distill -teacher curt -src a.en -valid_src a.de -save_model student -threads 1");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("Every translation of the teacher failed"));
}

TEST_F(Teacher, DistillingLeavesAStrangersFolderAlone) {
  succeed("mkdir -p student.work/translations");
  folder.write("student.work/translations/mine", "text");
  expect_refusal(distill + "-save_model student", "is not onmt's");
  EXPECT_EQ(folder.read("student.work/translations/mine"), "text");
}

TEST_F(Teacher, DistillingSharesItsWorkUnderMpi) {
  if (!has_mpi()) GTEST_SKIP() << "This build has no MPI.";
  write_validation();
  for (int run = 0; run < 2; ++run) {
    const Outcome outcome =
        succeed(mpirun + "-n 2 " + distill + "-end_epoch 1 -save_model student");
    EXPECT_THAT(outcome.err, HasSubstr(run == 0 ? "one of 2 workers" : "already"));
    EXPECT_EQ(lines_of(outcome.out).size(), 4);
  }
}

class CudaTeacher : public Teacher {};

TEST_F(CudaTeacher, DistillingRunsOnAGpu) {
  if (!prepare_cuda()) GTEST_SKIP() << "this build has no CUDA";
  write_validation();
  folder.write("a.en", "sa sc se sh\nsb sd se sg\n");
  EXPECT_THAT(succeed(distill + "-train_steps 1 -consistency -max_sent_length 3 "
                                "-gpuid 1 -save_model student")
                  .out,
              HasSubstr("Student"));
}

TEST(Splicing, JoinsSentencesAtASharedWordAndMakesNoneTwice) {
  const std::vector<std::string> sentences = {"a cat in town", "one dog in bed", "alone"};
  EXPECT_THAT(spliced_sentences(sentences, 100),
              ::testing::UnorderedElementsAre("a cat in bed", "one dog in town"));
}

}  // namespace
}  // namespace onmt::testing
