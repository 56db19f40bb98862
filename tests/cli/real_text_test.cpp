// The defaults of onmt-translate, with a model that has hardly learned anything.
#include <nlohmann/json.hpp>

#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class RealText : public TinyRun {
 protected:
  void SetUp() override {
    TinyRun::SetUp();
    succeed(preprocess + " -subword_size 150 -save_data pieces");
    succeed(
        "onmt-train -config tiny.yml -data pieces -save_model m -end_epoch 8 -max_sent_length 60 "
        "-html_report false "
        "-augment capitals title_case typos punctuation symbols");
  }

  std::string translated(const std::string& line, const std::string& flags = "") const {
    return lines_of(succeed(piped + flags, line + "\n").out).at(0);
  }

  const std::string piped = "onmt-translate -threads 1 -model m -src - -output - ";
};

TEST_F(RealText, WhatMustSurviveDoes) {
  for (const char* line : {"---", " 3.14 ", "* * *"}) EXPECT_EQ(translated(line), line);
  const std::string one = translated("The dog sleeps."), two = translated("He reads.");
  EXPECT_EQ(translated("\t The dog sle\u00ADeps. He reads. "), "\t " + one + " " + two + " ");
  for (const std::string span :
       {"😀", "€", "Łódź", "東京", "https://a.org/b?c=1", "a@b.org", "'%s'", "{name}"})
    EXPECT_THAT(translated("He reads " + span + " today."), HasSubstr(span));
  EXPECT_THAT(translated("THE DOG SLEEPS."), Not(::testing::ContainsRegex("[a-z]")));
}

TEST_F(RealText, RawIsTheBareModelAndTheLogSaysSo) {
  EXPECT_NE(translated("---", "-raw"), "---");
  EXPECT_THAT(succeed(piped, "---\n\n").err,
              AllOf(HasSubstr("changed 1 of the 2"), HasSubstr("-raw")));
  EXPECT_THAT(succeed(piped + "-raw", "---\n").err, Not(HasSubstr("-raw")));
  const std::string one = translated("He reads.", "-raw");
  EXPECT_EQ(translated("He reads. He reads.", "-raw -max_source_length 9"), one + " " + one);
}

TEST_F(RealText, WhatStillFailsIsFlaggedWithItsLine) {
  const Outcome outcome = succeed(piped + "-output_format jsonl", "1\nПривет, мир!\n");
  EXPECT_THAT(outcome.err, HasSubstr("a character in 1 of the translations, on line 2."));
  EXPECT_EQ(
      nlohmann::json::parse(lines_of(outcome.out).at(1))["translations"][0]["failed_checks"][0],
      "character");
}

TEST_F(RealText, AMemoryAnswersTextsAndSentences) {
  folder.write("memory.tsv", "He reads.\tEr schmökert.\n");
  EXPECT_EQ(translated("He reads.", "-translation_memory memory.tsv -n_best 2"), "Er schmökert.");
  EXPECT_EQ(translated("The dog sleeps. He reads.", "-translation_memory memory.tsv"),
            translated("The dog sleeps.") + " Er schmökert.");
}

TEST_F(RealText, AnOutputKeepsItsTranslations) {
  const std::string command = "onmt-translate -model m -src a.pot -output de.po";
  folder.write("a.pot", "msgid \"dog\"\nmsgstr \"\"\n");
  succeed(command + " && " + command);
  folder.write("de.po", "msgid \"dog\"\nmsgstr \"Hund\"\n");
  expect_refusal(command, "de.po:1: the output holds 1 translations");
}

}  // namespace
}  // namespace onmt::testing
