#include <fmt/core.h>

#include "tests/cli/tiny_run.h"
#include "tests/support/property.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class CorpusCheck : public TinyRun {};

TEST_F(CorpusCheck, FiltersCountByReasonAndWarnOfLargeLosses) {
  folder.write("f.tsv", "a b\tx y\na  b\tx y\nsame\tsame\nc\tu v w z\nd\t\ne\tq\n");
  EXPECT_THAT(succeed("onmt-preprocess -train f.tsv -valid_src valid.en -valid_tgt valid.de "
                      "-save_data f -filter_duplicates -filter_untranslated -max_length_ratio 3")
                  .err,
              AllOf(HasSubstr("kept 2 of 6 pairs; dropped 1 with an empty side, 0 too long, 1 of "
                              "unlike lengths, 1 left untranslated and 1 that came before"),
                    HasSubstr("17% of the pairs were dropped as pairs left untranslated")));
}

TEST_F(CorpusCheck, HoldsOutPairsWithAllTheirCopiesOrWarnsOfOverlap) {
  const std::string twice =
      "onmt-preprocess -train_src train.en train.en -train_tgt train.de train.de -save_data f ";
  EXPECT_THAT(succeed(twice + "-valid_size 3").err,
              AllOf(HasSubstr("kept 90 of 96"), HasSubstr("Validation: kept 3 of 3")));
  EXPECT_THAT(succeed(twice + "-valid_src train.en -valid_tgt train.de").err,
              HasSubstr("WARNING] 48 of 48 validation pairs are in the training data"));
  expect_refusal(twice + "-valid_size 48", "too few");
}

TEST_F(CorpusCheck, UnequalFilesAreToldWhereTheyPart) {
  const Outcome outcome =
      run(folder,
          fmt::format(
              "onmt-preprocess -train_src <(sed 5000d '{0}.en') -train_tgt '{0}.de' -save_data f",
              source_path("data/samples/train")));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(ContainsRegex("out of alignment near line (499|500)[0-9]"),
                                 HasSubstr("line counts differ")));
}

TEST_F(CorpusCheck, SkippedLinesAreListedAndTakeTheirPartners) {
  folder.write("s", "a\nb\xE9\nc\n");
  folder.write("t", "x\ny\nz\n");
  const std::string command =
      "onmt-preprocess -train_src s -train_tgt t -valid_src valid.en -valid_tgt valid.de "
      "-subword none -save_data f ";
  expect_refusal(command, "-on_bad_line skip");
  EXPECT_THAT(succeed(command + "-on_bad_line skip").err,
              AllOf(HasSubstr("Skipping s:2:"), HasSubstr("Skipped 1 bad line of 's'")));
  EXPECT_THAT(folder.read("f.tgt.dict"), AllOf(HasSubstr("z "), Not(HasSubstr("y "))));
  succeed(command + "-encoding latin1");
  EXPECT_THAT(folder.read("f.src.dict"), HasSubstr("bé "));
}

TEST_F(CorpusCheck, NormalizationHasASwitch) {
  folder.write("f.tsv", "e\u0301\tx\n");
  const std::string command =
      "onmt-preprocess -train f.tsv -valid f.tsv -subword none -save_data f ";
  EXPECT_THAT(succeed(command + "&& cat f.src.dict").out, HasSubstr("\né 5"));
  EXPECT_THAT(succeed(command + "-normalization none && cat f.src.dict").out,
              HasSubstr("\ne\u0301 5"));
}

TEST_F(CorpusCheck, TranslateWarnsOfInputUnlikeTheTrainingText) {
  succeed(train + "-save_model m -train_steps 1");
  const std::string translate = "onmt-translate -model m -src - -output -";
  EXPECT_THAT(succeed(translate, folder.read("train.de")).err,
              HasSubstr("are unknown to the model"));
  EXPECT_THAT(succeed(translate, "The do@@ g sle@@ eps.\n").err, HasSubstr("already segmented"));
  EXPECT_THAT(succeed(translate, folder.read("train.en")).err,
              Not(ContainsRegex("unknown to|segmented")));
}

TEST_F(CorpusCheck, LinesOutEqualLinesInWhateverTheyHold) {
  succeed(train + "-save_model m -train_steps 1");
  const std::vector<std::string> parts = {"dog",    " ",    "\r", "\xFF", {'\0'}, "\u2028",
                                          "\u0085", "</s>", "￨",  "｟",   "\n",   "\n"};
  expect_property(
      [&] {
        std::string text = "a\n";
        for (const std::string& part :
             *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts)))
          text += part;
        text += '\n';
        for (const char* command : {"onmt-translate -model m -src - -output - -replace_unk",
                                    "onmt-tokenize -joiner_annotate", "onmt-tokenize -detokenize"})
          RC_ASSERT(std::ranges::count(
                        run(folder, command + std::string(" -on_bad_line skip"), text).out, '\n') ==
                    std::ranges::count(text, '\n'));
      },
      15);
}

}  // namespace
}  // namespace onmt::testing
