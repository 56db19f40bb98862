#include <fmt/format.h>

#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::HasSubstr;

class Tag : public TinyRun {
 protected:
  static std::string times(int count, const std::string& text) {
    std::string all;
    for (int i = 0; i < count; ++i) all += text;
    return all;
  }

  // Learns the file by heart.
  Outcome learn(const std::string& text, const std::string& preparing,
                const std::string& training = "") {
    folder.write("train.txt", times(12, text));
    folder.write("valid.txt", text);
    succeed("onmt-preprocess -train train.txt -valid valid.txt -save_data tags " + preparing);
    return succeed(tagger + "-data tags " + training);
  }

  const std::string tagger =
      "onmt-train -model_type seqtagger -encoder_type brnn -layers 1 -rnn_size 16 -word_vec_size 8 "
      "-dropout 0 -optim adam -learning_rate 0.05 -max_batch_size 4 -train_steps 60 -threads 1 "
      "-decay_method none -save_every_epochs 0 -save_model m -overwrite ";
  const std::string tag = "onmt-tag -model m -src - -output - ";
  const std::string entities =
      "-DOCSTART- -X- O\n\nAda NNP B-PER\nKing NNP I-PER\nsaw VBD O\nRome NNP B-LOC\n\n# SYM "
      "O\nRome NNP B-LOC\n\n";
  const std::string entity_columns = "-format conll -columns word pos ner -feature_columns pos";
};

TEST_F(Tag, GivesEveryTokenOfEveryLineOneTag) {
  folder.write("a.src", times(12, "the dog runs\nruns\n"));
  folder.write("a.tgt", times(12, "D N V\nV\n"));
  succeed(
      "onmt-preprocess -train_src a.src -train_tgt a.tgt -valid_src a.src -valid_tgt a.tgt "
      "-check_plength -save_data tags");
  succeed(tagger + "-data tags -char_size 4 -loglikelihood sentence -validation_metric accuracy");
  const auto lines =
      lines_of(succeed(tag, "runs\n\nthe dog runs\n" + times(3000, "<s> ") + "\n").out);
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(lines[0] + "|" + lines[1] + "|" + lines[2], "V||D N V");
  EXPECT_EQ(std::ranges::count(lines[3], ' '), 2999);
  EXPECT_EQ(lines[3].find('<'), std::string::npos);

  folder.write("gold", "k2 V\nk1 D V V\n");
  const Outcome keyed = succeed(tag + "-idx_files -tgt gold", "k1 the dog runs\nk2 runs\n");
  EXPECT_EQ(keyed.out, "k1 D N V\nk2 V\n");
  EXPECT_THAT(keyed.err, HasSubstr("Accuracy: 75.00"));
  expect_refusal(tag + "-idx_files -tgt gold", "there are 2 tokens, and -tgt has 1",
                 "k2 the dog\n");
  expect_refusal("onmt-translate -model m -src -", "It runs with onmt-tag");
}

TEST_F(Tag, WritesColumnsBackAsTheyWere) {
  EXPECT_THAT(learn(entities, entity_columns, "-valid_spans -validation_metric f1").err,
              HasSubstr("Validation F1: 100.00"));
  const Outcome outcome =
      succeed(tag, "Ada  NNP  O\r\nKing NNP  O \r\nsaw\tVBD\tO\nRome NNP B-LOC");
  EXPECT_EQ(outcome.out, "Ada  NNP  B-PER\nKing NNP  I-PER \nsaw\tVBD\tO\nRome NNP B-LOC\n");
  EXPECT_THAT(outcome.err, HasSubstr("Span F1: 66.67 (precision 50.00, recall 100.00)"));
  EXPECT_EQ(succeed(tag, "# id 12\n" + entities).out, "# id 12\n" + entities);
  EXPECT_EQ(succeed(tag + "-columns pos word", "SYM #\nNNP Rome\n").out,
            "SYM # O\nNNP Rome B-LOC\n");
  EXPECT_EQ(succeed(tag + "-format lines", "#￨SYM Rome￨NNP\n").out, "O B-LOC\n");
}

TEST_F(Tag, RefusesMissingOrShiftedColumns) {
  learn(entities, entity_columns);
  const std::string prepare = "onmt-preprocess -train train.txt -save_data new " + entity_columns;
  folder.write("wordless", "\nNNP B-PER\nNNP I-PER\n");
  const std::string message = ":2: expected 3 columns (word pos ner), and found 2 (NNP | B-PER)";
  expect_refusal(prepare + " -valid wordless", "wordless" + message);
  expect_refusal(prepare + " -valid valid.txt -test wordless", "wordless" + message);
  expect_refusal("onmt-tag -model m -src wordless", "wordless" + message);

  folder.write("shifted", times(10, "NNP B-PER Ada\nVBD O saw\nNNP B-LOC Rome\n\n"));
  expect_refusal(prepare + " -valid shifted",
                 "shifted:1: expected 3 columns (word pos ner), and found others");
  expect_refusal("onmt-tag -model m -src shifted", "in the place of 'word'");
  folder.write("numbered", times(10, "1 NNP O\n2 VBD O\n\n"));
  expect_refusal("onmt-tag -model m -src numbered", "the words' numbers");
  expect_refusal(tag, "and found 2 (New York | NNP)", "New York\tNNP\n");
  expect_refusal(
      "onmt-preprocess -train train.txt -save_data new -format conll -columns word pos ner "
      "-vocab_from m_best.safetensors",
      "-vocab_from has 1 word features");
  expect_refusal(prepare + " -valid valid.txt -word_column form", "have no 'form'");
  expect_refusal("onmt-train -data tags -save_model new", "Add -model_type seqtagger");
}

TEST_F(Tag, KeepsAllElseOfAConllUFile) {
  const auto file = [](const char* a, const char* b, const char* c) {
    return fmt::format(
        "# text = don't New "
        "York\n1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n1\tdo\tdo\t{}\t_\t_\t0\troot\t_\t_\n"
        "2\tn't\tnot\t{}\t_\t_\t1\tx\t_\t_\n2.1\tgo\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "3\tNew York\t_\t{}\t_\t_\t1\tx\t_\tA=b c\n\n",
        a, b, c);
  };
  learn(file("AUX", "PART", "PROPN"), "");
  const Outcome outcome = succeed(tag, file("_", "_", "_"));
  EXPECT_EQ(outcome.out, file("AUX", "PART", "PROPN"));
  EXPECT_THAT(outcome.err, ::testing::Not(HasSubstr("Accuracy")));
  folder.write("blind", times(9, file("_", "_", "_")));
  succeed("onmt-preprocess -train train.txt -valid valid.txt -test blind -save_data tags");
  expect_refusal("onmt-preprocess -train blind -valid blind -save_data new", "tags are all '_'");
  expect_refusal(tag, "with the id 1", "1.0\tdo\tdo\t_\t_\t_\t0\troot\t_\t_\n");
}

TEST_F(Tag, LabelsTheRolesOfEachPredicateInEitherForm) {
  const std::string brackets =
      "Ada N - (A0*) (A0*)\nwants V want (V*) *\nto T - (A1* *\ngo V go *) (V*)\n\nHi U -\n\n";
  const std::string bio =
      "Ada N - B-A0 B-A0\nwants V want B-V O\nto T - B-A1 O\ngo V go I-A1 B-V\n\n";
  EXPECT_THAT(learn(brackets, "-format srl").err, HasSubstr("Validation F1: 100.00"));
  EXPECT_EQ(succeed(tag, "Ada N -\nwants V want\nto T -\ngo V go\n\nHi U -\n\n").out, brackets);
  const Outcome outcome = succeed(tag, bio);
  EXPECT_EQ(outcome.out, bio);
  EXPECT_THAT(outcome.err, HasSubstr("Span F1: 100.00"));

  expect_refusal(tag, ":1: expected 3 columns (word pos predicate) before the roles",
                 "N - (A0*)\nV go (V*)\n");
  expect_refusal(tag, "and 1 more, one for each predicate", "Ada N - (A0*) *\ngo V go (V*) *\n");
  expect_refusal(tag, ":2: '*' in column 4 leaves a bracket open", "go V go (V*\nAda N - *\n");
}

TEST_F(Tag, RefusesDataAndOptionsThatAreNotATaggers) {
  expect_refusal(tagger + "-data data", "one tag for each token");
  learn(entities, entity_columns);
  for (const auto& [flags, cause] : {std::pair{"-beam_size 2", "are for translation"},
                                     {"-validation_metric bleu", "is for translation"},
                                     {"-dec_layers 3", "without a decoder"},
                                     {"-bptt 5", "-encoder_type rnn"},
                                     {"-attention_dropout 0.1", "needs a Transformer"}})
    expect_refusal(tagger + "-data tags " + flags, cause);
}

}  // namespace
}  // namespace onmt::testing
