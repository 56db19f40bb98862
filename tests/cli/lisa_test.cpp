#include "onmt/base/unicode.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class LisaRun : public TinyRun {
 protected:
  const std::string sentences =
      "Ada\tNNP\t2\tnsubj\t-\t(A0*)\t(A0*)\n"
      "wants\tVBZ\t0\troot\twant.01\t(V*)\t*\n"
      "to\tTO\t4\tmark\t-\t(A1*\t*\n"
      "sing\tVB\t2\txcomp\tsing.01\t*)\t(V*)\n\n"
      "Hello\tUH\t0\troot\t-\n!\t.\t1\tpunct\t-\n\n";
  const std::string prepare =
      "onmt-preprocess -format lisa -train a.txt -valid a.txt -save_data trees";
  const std::string tag = "onmt-tag -model m -src - -output - ";
};

TEST_F(LisaRun, LearnsToLabelBareWordsAndTakesGivenPredicatesAndTrees) {
  folder.write("a.txt", sentences);
  succeed(prepare);
  expect_refusal("onmt-train -model_type seqtagger -data trees -save_model m", "Add -config lisa");
  succeed(
      "onmt-train -config lisa -data trees -save_model m -layers 2 -tag_layer 1 -parse_layer 1 "
      "-rnn_size 24 -word_vec_size 16 "
      "-char_size 8 -scorer_size 16 -transformer_ff 16 -dropout 0 -dropout_words 0 -tree_noise 0 "
      "-learning_rate 0.02 "
      "-warmup_steps 5 -end_epoch 40 -validation_metric perplexity -html_report false -threads 1");

  const Outcome bare =
      succeed(tag + "-format lines -output_trees a.conllu", "Ada wants to sing\n\nHello !\n");
  EXPECT_EQ(bare.out,
            "Ada\tNNP\t-\t(A0*)\t(A0*)\nwants\tVBZ\tY\t(V*)\t*\nto\tTO\t-\t(A1*\t*\nsing\tVB\tY\t*)"
            "\t(V*)\n\n"
            "Hello\tUH\t-\n!\t.\t-\n\n");
  EXPECT_THAT(folder.read("a.conllu"),
              HasSubstr("4\tsing\t_\t_\tVB\t_\t2\txcomp\t_\t_\n\n1\tHello\t_\t_\tUH\t_\t0\troot"));
  EXPECT_THAT(succeed(tag, sentences).err,
              AllOf(HasSubstr("LAS: 100.00"), HasSubstr("Predicate F1: 100.00"),
                    HasSubstr("Span F1: 100.00")));
  EXPECT_THAT(
      succeed(tag + "-format srl -given predicates", "Ada x -\nwants x -\nto x -\nsing x Y\n").out,
      ::testing::StartsWith("Ada\tNNP\t-\t(A0*)\nwants\tVBZ\t-\t*\n"));

  const std::string own =
      "# text = "
      "Hello!\n1\tHello\thello\t_\t_\t_\t2\tnew\t_\tSpaceAfter=No\n2\t!\t!\t_\t_\t_\t0\troot\t_\t_"
      "\n\n";
  succeed(tag + "-format conllu -given trees -output_trees b.conllu", own);
  EXPECT_EQ(folder.read("b.conllu"),
            replaced(replaced(own, "hello\t_\t_", "hello\t_\tUH"), "!\t_\t_", "!\t_\t."));
  expect_refusal(tag + "-format lines -given trees", "needs a column 'head'", "Hello\n");
  expect_refusal(tag + "-format conllu -given trees", ":1: this sentence has no tree",
                 "1\tHello\t_\t_\t_\t_\t_\t_\t_\t_\n");
}

TEST_F(LisaRun, RefusesWrongColumnsAndTreesWithTheirLine) {
  for (const auto& [right, wrong, cause] : std::vector<std::array<std::string, 3>>{
           {"TO\t4", "TO\t5", ":3: the head '5' is not a number from 0 to 4"},
           {"TO\t4", "TO\t3", ":3: this word is its own head"},
           {"VB\t2", "VB\t3", ":3: the heads lead from this word back to it"},
           {"VB\t2", "VB\t0", ":4: this is the sentence's second root"},
           {"2\tnsubj", "nsubj\t2", ":1: the head 'nsubj'"},
           {"VBZ\t0\troot", "root\t0\tVBZ", ":2: the root's relation is 'VBZ'"},
           {"UH\t0", "0", ":6: expected 5 columns"}}) {
    folder.write("a.txt", replaced(sentences, right, wrong));
    expect_refusal(prepare, "a.txt" + cause);
  }
  std::string swapped;
  for (int i = 0; i < 300; ++i) swapped += fmt::format("NN\tword{}\t0\troot\t-\n\n", i);
  folder.write("a.txt", swapped);
  expect_refusal(prepare, "a.txt:401: the column 'pos' has had 201 values");
}

}  // namespace
}  // namespace onmt::testing
