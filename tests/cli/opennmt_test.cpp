// Scripts, configs and files that were made for OpenNMT.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "onmt/io/archive.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class OpenNmt : public TinyRun {
 protected:
  // Trains until the model knows the pairs by heart, and returns its translations of them.
  std::string memorized(const std::string& source, const std::string& target,
                        const std::string& flags = "") const {
    folder.write("s", source);
    folder.write("t", target);
    succeed(
        "onmt-preprocess -train_src $(yes s | head -20) -train_tgt $(yes t | head -20) -valid_src "
        "s -valid_tgt t -save_data f " +
        flags);
    succeed(
        "onmt-train -config tiny.yml -data f -save_model m -overwrite -rnn_size 24 -dropout 0 "
        "-param_init 0 -learning_rate 0.01 -decay_method linear -max_batch_size 10 -end_epoch 60 "
        "-save_every_epochs 0 -max_sent_length 30");
    return succeed("onmt-translate -model m -src s -output -").out;
  }

  std::string info(const std::string& model) const {
    return succeed("onmt-model info " + model).out;
  }
};

TEST_F(OpenNmt, OlderAndPythonSpellingsMeanOurs) {
  EXPECT_THAT(succeed(train + "-save_model m -brnn -epochs 1 --hidden_size 6 -global_attention mlp "
                              "-rnn_type LSTM -batch_type tokens -batch_size 50 -no_nccl -gpuid -1")
                  .err,
              HasSubstr("-no_nccl is ignored"));
  EXPECT_THAT(info("m_checkpoint.safetensors"),
              AllOf(HasSubstr("encoder_type: brnn"), HasSubstr("rnn_size: 6"),
                    HasSubstr("global_attention: concat"), HasSubstr("max_tokens: 50")));
  succeed(
      "onmt-translate -model m -src valid.en -gpu -1 -max_length 3 -length_penalty wu -alpha 0.6");
  expect_refusal(train + "-save_model n -decay_method noam", "inverse_sqrt");
  expect_refusal(train + "-save_model n -hook_file hooks/x", "no Lua");
  expect_refusal(train + "-save_model n -hidden_size 4 -enc_hid_size 5", "twice");
}

TEST_F(OpenNmt, ASavedConfigRepeatsTheRun) {
  succeed(train + "-save_model 'm x' -end_epoch 1 -brnn -save_config saved");
  EXPECT_THAT(folder.read("saved"),
              AllOf(HasSubstr("save_model = m x\n"), HasSubstr("encoder_type = brnn\n")));
  folder.write("lua",
               "# As OpenNMT saves them\r\nh = false\ntrain_from = \ncnn_size = 500  # unused\n" +
                   folder.read("saved"));
  succeed("onmt-train -config lua -save_model n");
  EXPECT_TRUE(folder.read("n_best.safetensors") == folder.read("m x_best.safetensors"));
}

TEST_F(OpenNmt, OnePythonConfigServesBothPrograms) {
  folder.write("py.yml", R"(save_data: run
src_vocab: run.vocab.src
data:
  corpus_1: {path_src: train.en, path_tgt: train.de, transforms: [filtertoolong]}
  valid: {path_src: valid.en, path_tgt: valid.de}
save_model: m
hidden_size: 8
word_vec_size: 8
train_steps: 2
)");
  EXPECT_THAT(succeed("onmt-preprocess -config py.yml && onmt-train -config py.yml").err,
              HasSubstr("48 training and 6 validation pairs"));
  folder.write("typo.yml", folder.read("py.yml") + "learning_rte: 1\n");
  expect_refusal("onmt-train -config typo.yml", "Did you mean 'learning_rate'");
}

TEST_F(OpenNmt, FeaturesAreReadAndPredictedWithOrWithoutTheShift) {
  // Only a feature tells the two sources apart.
  const std::string source = "a￨N b￨N\na￨V b￨N\n";
  const std::string target = "x￨A￨1 y￨B￨2\ny￨A￨2 x￨B￨1 z￨A￨1\n";
  EXPECT_EQ(memorized(source, target), target);
  EXPECT_EQ(memorized(source, target, "-time_shift_feature false -src_vocab_size 10,5"), target);
  EXPECT_THAT(folder.read("f.target_feature_2.dict"), HasSubstr("1 5\n"));
  expect_refusal("onmt-translate -model m -src -",
                 "standard input:2: 'b' is not a word with 1 feature", "a￨N\nb\n");
  folder.write("s", "a￨N\nb\n");
  expect_refusal("onmt-preprocess -train_src s -train_tgt t -save_data g", "s:2:");
}

TEST_F(OpenNmt, EachFeaturesLossIsShownByName) {
  succeed("sed -i 's/[^ ]\\+/&￨X/g' train.de valid.de; " + preprocess + " -save_data f");
  EXPECT_THAT(succeed("onmt-train -config tiny.yml -data f -save_model m -end_epoch 1").err,
              HasSubstr(" ; Loss feature1 "));
  EXPECT_THAT(folder.read("m_report.html"), HasSubstr("Training loss: feature1"));
}

TEST_F(OpenNmt, WithoutFeaturesTheSeparatorIsText) {
  EXPECT_EQ(memorized("a\nb￨c\n", "x\ny￨z\n"), "x\ny￨z\n");
}

TEST_F(OpenNmt, AStoredTokenizerTakesRawTextAndGivesItBack) {
  const std::string text = "Hi, NASA!\nA well-fed cat.\n";
  succeed(
      "onmt-tokenize -save_bpe codes -size 30 -case_feature < train.en && onmt-tokenize -save_sp "
      "pieces -size 90 < train.en");
  EXPECT_EQ(memorized("a\nb\n", text,
                      "-tok_tgt_mode aggressive -tok_tgt_joiner_annotate -tok_tgt_case_feature "
                      "-tok_tgt_bpe_model codes"),
            text);
  EXPECT_EQ(memorized("a\nb\n", text, "-tok_tgt_sp_model pieces"), text);
  EXPECT_EQ(
      succeed("onmt-tokenize -sp_model pieces | onmt-tokenize -sp_model pieces -detokenize", text)
          .out,
      text);
}

TEST_F(OpenNmt, KeysMatchInAnyOrderAndComeBack) {
  memorized("k1 a\nk2 b\n", "k2 y\nk1 x\n", "-idx_files");
  EXPECT_EQ(
      succeed("onmt-translate -model m -src - -tgt t -output - -idx_files", "k2 b\n\nk1\n").out,
      "k2 y\n\nk1\n");
  folder.write("t", "k2 y\n");
  expect_refusal("onmt-preprocess -train_src s -train_tgt t -save_data g -idx_files",
                 "s:1: 't' has no line with the key 'k1'");
}

TEST_F(OpenNmt, UnknownWordsAreLookedUpCopiedOrTagged) {
  memorized("a\nb\n", "x x\nrare\n", "-tgt_vocab_size 1");
  folder.write("table", "b ||| the B\n");
  const std::string translate = "onmt-translate -model m -src s -output - ";
  EXPECT_EQ(succeed(translate + "-phrase_table table -save_attention attention").out,
            "x x\nthe B\n");
  EXPECT_THAT(
      folder.read("attention"),
      ContainsRegex(
          "^1 \\|{3} x x \\|{3} -?0\\.[0-9]+ \\|{3} a \\|{3} 1 2\n1.000000\n1.000000\n\n2 "));
  EXPECT_EQ(succeed(translate + "-replace_unk_tagged").out, "x x\n｟unk:b｠\n");
  EXPECT_THAT(succeed(translate + "-ban_unk_token").out, Not(HasSubstr("<unk>")));
  EXPECT_THAT(succeed(translate + "-min_length 3").out, ContainsRegex("^x x [^\n]"));
  EXPECT_THAT(succeed(translate + "-eos_norm 1e-9 -beam_size 1").out, StartsWith("x\n"));
}

TEST_F(OpenNmt, ARunStartsWhereItIsToldAndWithShortPairsIfAsked) {
  EXPECT_THAT(
      succeed(train +
              "-save_model m -start_epoch 3 -start_iteration 5 -end_epoch 3 -report_every 1")
          .err,
      AllOf(HasSubstr("Epoch 3 ; Iteration 5/6"), HasSubstr("after 2 updates")));
  succeed(train + "-save_model n -curriculum 1 -end_epoch 1 -report_every 1 -metrics_file metrics");
  std::vector<int> tokens;
  for (const std::string& line : lines_of(folder.read("metrics")))
    tokens.push_back(nlohmann::json::parse(line).value("target_tokens", 1000));
  EXPECT_TRUE(std::ranges::is_sorted(tokens));
}

TEST_F(OpenNmt, EachValidationMetricIsLoggedAsJsonToo) {
  for (const std::string name : {"loss", "TER", "dlratio"}) {
    succeed(fmt::format(
        "{0} -save_model {1} -end_epoch 1 -validation_metric {1} -log_file {1}.json", train, name));
    const auto last = nlohmann::json::parse(lines_of(folder.read(name + ".json")).back());
    EXPECT_THAT(last["message"].get<std::string>(), HasSubstr("with validation " + name));
  }
}

TEST_F(OpenNmt, OnlyPretrainedColumnsAreFixedIfAsked) {
  folder.write("v", "the 1 2\n");
  const auto vector_after = [&](const std::string& steps) {
    succeed(train +
            "-save_model m -auto_resume -pre_word_vecs_enc v -fix_word_vecs_enc pretrained "
            "-train_steps " +
            steps);
    return succeed("onmt-model embeddings -model m_checkpoint.safetensors | grep '^the '").out;
  };
  const std::string early = vector_after("2");
  EXPECT_THAT(vector_after("6"), AllOf(StartsWith("the 1 2 "), Not(early)));
}

TEST_F(OpenNmt, ModelsAreAveragedAndReleased) {
  succeed(train + "-save_model m -end_epoch 2");
  succeed(
      "cp m_epoch1_* one && onmt-model average -models one m_checkpoint.safetensors -output_model "
      "mean");
  const auto bias_in = [&](const std::string& name) {
    return Archive(folder.path(name)).array<float>("generator.bias")[5];
  };
  EXPECT_FLOAT_EQ(bias_in("mean"), (bias_in("one") + bias_in("m_checkpoint.safetensors")) / 2);

  succeed("onmt-model release -model m_checkpoint.safetensors");
  EXPECT_LT(2 * folder.read("m_checkpoint_release.safetensors").size(),
            folder.read("m_checkpoint.safetensors").size());
  const std::string translate = "onmt-translate -src valid.en -output - -with_score -model ";
  EXPECT_EQ(succeed(translate + "m_checkpoint_release.safetensors").out,
            succeed(translate + "m_checkpoint.safetensors").out);
  expect_refusal("onmt-model release -model m_checkpoint.safetensors", "-force");
  succeed(train + "-save_model n -train_steps 1 -rnn_size 4");
  expect_refusal("onmt-model average m n", "different architectures");
}

TEST_F(OpenNmt, JoinedAndEditedFilesAreNotMisread) {
  const std::string tokenize = "onmt-tokenize -mode space ";
  EXPECT_EQ(succeed(tokenize, "a b\rc\rd\n").out, "a b\nc\nd\n");
  EXPECT_THAT(succeed(tokenize + "-encoding latin1", "M\xFCll\nMüll\n").err,
              HasSubstr("has UTF-8 too"));
  EXPECT_THAT(run(folder, tokenize,
                  std::string("\xFF\xFE"
                              "a\0\n\0\xFE\xFF\0b",
                              10))
                  .err,
              HasSubstr("changes its byte order"));
  folder.write("words", "the\t5\n\u00A0\t3\n3\t3\n");
  succeed(preprocess + " -src_vocab words -src_vocab_size 50000 -save_data new");
  expect_refusal(preprocess + " -save_data new -save_config train.en", "are both 'train.en'");
}

TEST_F(OpenNmt, ADataBlockMayStandBesideOurOwnOptions) {
  folder.write(
      "run.yml",
      "save_data: run/data\nsave_model: run/model\nsubword: char\nrnn_size: 4\nword_vec_size: 4\n"
      "data:\n  corpus:\n    path_src: train.en\n    path_tgt: train.de\n");
  EXPECT_THAT(succeed("onmt-preprocess -config run.yml && onmt-train -config run.yml -dry_run").err,
              HasSubstr("Learning the shared subwords"));
}

}  // namespace
}  // namespace onmt::testing
