// The sentences are model-written; the scores are sacreBLEU 2.6.0's.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/process.h"

namespace onmt::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class ScoreCommand : public ::testing::Test {
 protected:
  ScoreCommand() {
    folder_.write("hyp",
                  "The cat sat on the mat.\nYesterday we bought 2,500 apples (fresh ones).\n\n"
                  "Über den Fluss führt eine Brücke\n");
    folder_.write("ref",
                  "The cat is sitting on the mat.\nWe bought 2,500 fresh apples yesterday.\n"
                  "Nobody answered.\nEine Brücke führt über den Fluss.\n");
    folder_.write("ref2",
                  "A cat sat on the mat.\nYesterday, we bought 2,500 apples.\nSilence.\n"
                  "Über den Fluss geht eine alte Brücke.\n");
    folder_.write("short", "One line.\n");
  }

  std::string output_of(const std::string& command) const {
    const Outcome outcome = run(folder_, command);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  std::string refusal_of(const std::string& command) const {
    const Outcome outcome = run(folder_, command);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  }

  ScratchFolder folder_;
};

TEST_F(ScoreCommand, PrintsOpenNmtsLineAndASignature) {
  EXPECT_THAT(output_of("onmt-score ref < hyp"),
              StartsWith("BLEU = 18.46, 65.2/30.0/11.8/7.1 (BP=0.917, ratio=0.920, hyp_len=23, "
                         "ref_len=25)\n"
                         "Signature: nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:onmt-"));
}

TEST_F(ScoreCommand, NamesTheMetricAndSignsItsOptions) {
  EXPECT_THAT(output_of("onmt-score ref ref2 -scorer chrf -word_order 2 < hyp"),
              StartsWith("chrF2++ = 64.35\nSignature: nrefs:2|case:mixed|eff:yes|nc:6|nw:2|"));
  EXPECT_THAT(output_of("onmt-score ref -scorer ter -case_sensitive < hyp"),
              StartsWith("TER = 66.67\nSignature: nrefs:1|case:mixed|tok:tercom|"));
  EXPECT_THAT(output_of("onmt-score ref -tokenizer intl -lowercase -order 2 < hyp"),
              HasSubstr("|case:lc|eff:no|tok:intl|smooth:exp|order:2|"));
}

TEST_F(ScoreCommand, GivesTheUnroundedScoreAsJson) {
  const auto json = nlohmann::json::parse(output_of("onmt-score ref ref2 -json -hyp hyp"));
  EXPECT_EQ(json.at("name"), "BLEU");
  EXPECT_NEAR(json.at("score").get<double>(), 48.703647, 1e-6);
  EXPECT_THAT(json.at("signature").get<std::string>(), StartsWith("nrefs:2|"));
}

TEST_F(ScoreCommand, ReadsCompressedAndWindowsFilesAlike) {
  EXPECT_EQ(output_of(R"(gzip -k ref; (printf '\xEF\xBB\xBF'; sed 's/$/\r/' hyp) |
                         onmt-score ref.gz)"),
            output_of("onmt-score ref < hyp"));
}

TEST_F(ScoreCommand, ComparesTwoSystems) {
  const std::string command = "onmt-score ref -hyp hyp -compare ref -samples 200 -seed 3";
  const auto json = nlohmann::json::parse(output_of(command + " -json"));
  EXPECT_GT(json.at("ci"), 0);
  EXPECT_EQ(json.at("compared").at("score"), 100);
  EXPECT_EQ(json.at("compared").at("ci"), 0);
  EXPECT_EQ(json.at("p_value"), 1.0 / 201);
  EXPECT_THAT(output_of(command), HasSubstr("Difference: -81.54, p = 0.0050 (significant at 0.05)\n"
                                            "Signature: nrefs:1|bs:200|seed:3|"));
}

TEST_F(ScoreCommand, WarnsOfTokenizedTextUnlessATokenizerIsChosen) {
  const std::string command = "yes 'It is split .' | head -100 > split; onmt-score split < split";
  EXPECT_THAT(run(folder_, command).err, HasSubstr("100 lines of standard input end in ' .'"));
  EXPECT_EQ(run(folder_, command + " -tokenizer space").err, "");
}

TEST_F(ScoreCommand, RefusesUnequalLineCountsNamingBoth) {
  EXPECT_THAT(refusal_of("onmt-score ref < short"),
              HasSubstr("1 in standard input, but 4 in the reference 'ref'"));
  for (const char* command : {"onmt-score ref short < hyp", "onmt-score ref -compare short < hyp"})
    EXPECT_THAT(refusal_of(command), HasSubstr("1 in 'short', but 4 in the reference 'ref'"));
}

TEST_F(ScoreCommand, SaysWhenTheExtraLinesAreBlank) {
  EXPECT_THAT(refusal_of("(cat hyp; echo) | onmt-score ref"), HasSubstr("ends in blank lines"));
}

TEST_F(ScoreCommand, RefusesOptionsThatWouldDoNothing) {
  EXPECT_THAT(refusal_of("onmt-score ref -scorer chrf -tokenizer zh < hyp"),
              HasSubstr("-tokenizer does not apply to -scorer chrf"));
  EXPECT_THAT(refusal_of("onmt-score ref -scorer ter -lowercase < hyp"),
              HasSubstr("which takes -case_sensitive"));
  EXPECT_THAT(refusal_of("onmt-score ref -word_order 2 < hyp"),
              HasSubstr("-word_order does not apply to -scorer bleu"));
  EXPECT_THAT(refusal_of("onmt-score ref -seed 2 < hyp"), HasSubstr("Add -compare FILE"));
  EXPECT_THAT(refusal_of("onmt-score ref -compare '' < hyp"), HasSubstr("-compare is empty"));
}

TEST_F(ScoreCommand, RefusesAMissingOrEmptyReference) {
  EXPECT_THAT(refusal_of("onmt-score < hyp"), HasSubstr("-ref is required"));
  EXPECT_THAT(refusal_of("onmt-score absent < hyp"), HasSubstr("'absent'"));
  EXPECT_THAT(refusal_of("touch empty; onmt-score empty < empty"), HasSubstr("'empty' is empty"));
}

TEST_F(ScoreCommand, RefusesToReadStandardInputTwice) {
  EXPECT_THAT(refusal_of("onmt-score - < hyp"), HasSubstr("only once"));
}

TEST_F(ScoreCommand, RefusesInvalidUtf8) {
  folder_.write("latin1",
                "a\nb\nBr\xFC"
                "cke\nd\n");
  EXPECT_THAT(refusal_of("onmt-score ref -hyp latin1"), HasSubstr("latin1:3"));
}

}  // namespace
}  // namespace onmt::testing
