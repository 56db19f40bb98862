#include <nlohmann/json.hpp>

#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Decoding : public TinyRun {
 protected:
  void SetUp() override {
    TinyRun::SetUp();
    succeed(train + "-save_model m -end_epoch 3");
  }

  std::string translated(const std::string& options, std::string_view input = "") const {
    return succeed("onmt-translate -output - " +
                       std::string(input.empty() ? "-src train.en " : "-src - ") + options,
                   input)
        .out;
  }

  const std::string translate = "onmt-translate -model m -src valid.en ";
};

TEST_F(Decoding, AQuantisedFileEqualsQuantisingAtLoadAndIsRefusedWhereFp32IsNeeded) {
  succeed("onmt-model quantize -model m -output_model q");
  const std::string scored = translated("-model q -with_score");
  EXPECT_EQ(translated("-model m -quantize int8 -with_score"), scored);
  EXPECT_NE(translated("-model m -with_score"), scored);
  for (const char* command :
       {"onmt-model average q q", "onmt-model embeddings -model q -output vectors",
        "onmt-model quantize q"})
    expect_refusal(command, "is quantised");
}

TEST_F(Decoding, NeitherThreadsNorBatchesChangeAnAnswerWithEverythingOn) {
  expect_refusal(translate + "-shortlist", "has no shortlist");
  succeed("onmt-model shortlist m -data data -frequent_words 9 -translations 3 -output_model s");
  succeed("onmt-model quantize s -output_model q");
  folder.write("terms", "the\tdes Hauses\n");
  const std::string options = "-model q -glossary terms -beam_prune 3 -with_score -n_best 2 ";
  const std::string alone = translated(options + "-threads 1 -batch_size 1");
  for (const char* more : {"-threads 1 -batch_size 7", "-threads 3", "-threads 3 -batch_size 1"})
    EXPECT_EQ(translated(options + more), alone) << more;
  EXPECT_NE(translated(options + "-shortlist false"), alone);
  EXPECT_EQ(translated("-model s -shortlist false -with_score"),
            translated("-model m -with_score"));

  succeed(preprocess + " -save_data other -tgt_vocab data.src.dict");
  expect_refusal("onmt-model shortlist m -data other", "-vocab_from");
}

TEST_F(Decoding, TermsAndMarkupSurviveAModelThatKnowsNone) {
  folder.write("terms", "red house\tVilla Kunterbunt\n");
  const std::string line =
      translated("-model m -glossary terms -protect tags placeholders urls",
                 "<p>The <b>red house</b> of {name} is at https://example.org/x, says %s.</p>\n");
  EXPECT_THAT(line, StartsWith("<p>"));
  for (const char* part :
       {"<b>Villa Kunterbunt</b>", "{name}", "https://example.org/x", "%s", "</p>\n"}) {
    EXPECT_THAT(line, HasSubstr(part));
    EXPECT_EQ(line.find(part), line.rfind(part)) << part;
  }
  expect_refusal(translate + "-protect html", "tags, placeholders and urls");
  expect_refusal(translate + "-glossary terms -top_k 5", "sampling");
}

TEST_F(Decoding, AParagraphIsItsSentencesAndACatalogueIsFilled) {
  const auto parts = lines_of(translated("-model m", "The dog sleeps.\nA cat runs.\n"));
  EXPECT_EQ(translated("-model m -split_sentences", "The dog sleeps. A cat runs.\n"),
            parts[0] + " " + parts[1] + "\n");
  folder.write("in.po", "msgid \"The dog sleeps.\"\nmsgstr \"\"\n\nmsgid \"a\"\nmsgstr \"b\"\n");
  EXPECT_EQ(succeed("onmt-translate -model m -src in.po -output -").out,
            "#, fuzzy\nmsgid \"The dog sleeps.\"\nmsgstr \"" + parts[0] +
                "\"\n\nmsgid \"a\"\nmsgstr \"b\"\n");
  expect_refusal("onmt-translate -model m -src in.po -n_best 2", "-input_format text");
}

TEST_F(Decoding, SamplesFollowFromTheSeedAlone) {
  const std::string drawn = translated("-model m -top_p 0.9 -n_best 2 -seed 1 -threads 2");
  EXPECT_EQ(translated("-model m -top_p 0.9 -n_best 2 -seed 1 -batch_size 1"), drawn);
  EXPECT_NE(translated("-model m -top_p 0.9 -n_best 2 -seed 2"), drawn);
  EXPECT_EQ(translated("-model m -temperature 1"), translated("-model m -top_k -1"));
  EXPECT_EQ(translated("-model m -random_sampling_topk 1"), translated("-model m -beam_size 1"));
}

TEST_F(Decoding, APrefixIsKeptAndAnEnsembleOfTwinsIsOneModel) {
  folder.write("starts", "Zwölf Boxkämpfer\n\n");
  const auto lines = lines_of(translated("-model m -tgt starts -tgt_prefix", "A dog.\nA dog.\n"));
  EXPECT_THAT(lines,
              ::testing::ElementsAre(StartsWith("Zwölf Boxkämpfer"), Not(HasSubstr("Zwölf"))));
  expect_refusal(translate + "-tgt valid.de -tgt_prefix -protect tags", "protected span");
  EXPECT_EQ(translated("-model m m"), translated("-model m"));
}

TEST_F(Decoding, JsonLinesAgreeWithTheTextAndWithScoring) {
  const std::string source = "The \"dog\" sleeps.\n\n";
  const auto lines = lines_of(translated("-model m -output_format jsonl -n_best 2", source));
  ASSERT_EQ(lines.size(), 2);
  const auto json = nlohmann::json::parse(lines[0]);
  EXPECT_EQ(json["source_words"], nlohmann::json({"The", "\"", "dog", "\"", "sleeps", "."}));
  ASSERT_EQ(json["translations"].size(), 2);
  const auto& best = json["translations"][0];
  EXPECT_EQ(best["text"], lines_of(translated("-model m", source))[0]);
  EXPECT_EQ(best["confidences"].size(), best["words"].size());
  EXPECT_THAT(best["alignment"].get<std::vector<int>>(), ::testing::Each(::testing::Lt(6)));

  folder.write("given", best["text"].get<std::string>() + "\n\n");
  const auto scores = lines_of(translated("-model m -tgt given -score_only", source));
  EXPECT_NEAR(std::stod(scores.at(0)), best["log_prob"].get<double>(), 1e-3);
  EXPECT_EQ(scores.at(1), "");
  expect_refusal(translate + "-tgt valid.de -score_only -length_norm 1",
                 "-length_norm has no effect");
}

}  // namespace
}  // namespace onmt::testing
