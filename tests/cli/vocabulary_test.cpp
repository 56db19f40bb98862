// Large vocabularies, several corpora and word vectors, as users meet them.
#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Vocabularies : public TinyRun {
 protected:
  // As text, by word.
  std::map<std::string, std::string> vectors(const std::string& model,
                                             const std::string& side = "source") const {
    std::map<std::string, std::string> found;
    for (const std::string& line :
         lines_of(succeed(fmt::format("onmt-model embeddings -model {} -side {} -format glove",
                                      model, side))
                      .out))
      found[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
    return found;
  }

  void expect_exact_resume(const std::string& command) const {
    succeed(command + " -save_model whole -overwrite -end_epoch 2");
    succeed(command + " -save_model m -overwrite -train_steps 4");
    succeed(command + " -save_model m -auto_resume -end_epoch 2");
    EXPECT_TRUE(folder.read("m_checkpoint.safetensors") ==
                folder.read("whole_checkpoint.safetensors"))
        << command;
  }
};

TEST_F(Vocabularies, EveryOptimizerLearnsAndResumesExactly) {
  for (const std::string name :
       {"sgd", "adagrad", "adadelta", "rmsprop", "adam", "adamw", "nadam"}) {
    const std::string command =
        "onmt-train -data data -layers 1 -rnn_size 8 -word_vec_size 8 -max_batch_size 8 -threads 1 "
        "-optim " +
        name;
    expect_exact_resume(command);
    const auto best_of = [&](const std::string& prefix) {
      return nlohmann::json::parse(folder.read(prefix + "_summary.json"))["best_score"];
    };
    succeed(command + " -save_model first -overwrite -train_steps 1");
    EXPECT_LT(best_of("whole"), best_of("first")) << name;
  }
}

TEST_F(Vocabularies, AllSamplingAndMixingResumesExactlyOnAnyNumberOfThreads) {
  succeed(preprocess + " -save_data a -subword bpe -subword_size 200 -share_vocab");
  succeed(preprocess + " -save_data b -vocab_from a-train.onmt -seq_length 25");
  const std::string command =
      "onmt-train -config tiny.yml -data a b -data_weights 1 2 -shuffle_window 20 -accum_count 2 "
      "-subword_sampling -sampled_gradient -sample_vocab 150 -share_decoder_embeddings";
  expect_exact_resume(command);
  succeed(command + " -save_model threads -end_epoch 2 -threads 3");
  EXPECT_TRUE(folder.read("threads_best.safetensors") == folder.read("whole_best.safetensors"));
}

TEST_F(Vocabularies, ValidationStaysExactWithASampledSoftmax) {
  const auto validation_of = [&](const std::string& flags) {
    const std::string log = succeed(train + flags).err;
    return log.substr(log.rfind("Validation perplexity"), 30);
  };
  const std::string sampled = validation_of("-save_model m -sample_vocab 150 -end_epoch 2");
  EXPECT_EQ(sampled,
            validation_of("-save_model n -train_from m_checkpoint.safetensors -train_steps 1 "
                          "-learning_rate 1e-20"));
}

TEST_F(Vocabularies, WhatCannotBeMixedOrSampledIsRefused) {
  succeed(preprocess + " -save_data other -src_vocab data.tgt.dict");
  expect_refusal("onmt-train -data data other -save_model m", "-vocab_from data-train.onmt");
  expect_refusal(train + "-save_model m -data_weights 1 2", "one weight for each");
  expect_refusal(train + "-save_model m -subword_sampling", "-subword bpe");
  expect_refusal(train + "-save_model m -update_vocab", "-train_from");
  expect_refusal(train + "-save_model m -share_decoder_embeddings -fix_word_vecs_dec",
                 "output layer");
}

TEST_F(Vocabularies, PretrainedVectorsAreReportedAndFrozenOnRequest) {
  folder.write("v.txt", "the 1 2 3 4 5 6 7 8\nzebra 0 0 0 0 0 0 0 0\n");
  const std::string command = train +
                              "-pre_word_vecs_enc v.txt -end_epoch 1 -optim adamw -lazy_embeddings "
                              "false -average_decay 0.1 ";
  EXPECT_THAT(
      succeed(command + "-save_model frozen -fix_word_vecs_enc").err,
      ContainsRegex("covers 2 of the [0-9]+ words of source_embedding .*1 of them in lower case"));
  EXPECT_EQ(vectors("frozen").at("the"), "1 2 3 4 5 6 7 8");
  EXPECT_EQ(vectors("frozen").at("The"), "1 2 3 4 5 6 7 8");
  succeed(command + "-save_model free");
  EXPECT_NE(vectors("free").at("the"), "1 2 3 4 5 6 7 8");
  expect_refusal(command + "-save_model m -word_vec_size 4", "-word_vec_size 8");
}

TEST_F(Vocabularies, ExportedVectorsLoadAgain) {
  succeed(train + "-save_model m -end_epoch 1");
  succeed("onmt-model embeddings -model m -side target -format word2vec-bin | gzip > v");
  succeed(train + "-save_model n -train_steps 1 -pre_word_vecs_dec v -fix_word_vecs_dec");
  EXPECT_EQ(vectors("n", "target"), vectors("m", "target"));
  EXPECT_THAT(succeed("onmt-model embeddings -model m").out,
              AllOf(StartsWith("184 8\n"), HasSubstr("\nthe ")));
  expect_refusal("onmt-model embedding", "not a command");
}

TEST_F(Vocabularies, FineTuningWithNewWordsKeepsWhatWasLearned) {
  succeed(train + "-save_model m -end_epoch 3");
  folder.write("new.en", "the zebra\n");
  folder.write("new.de", "das Zebra\n");
  succeed(
      "onmt-preprocess -train_src new.en -train_tgt new.de -valid_src new.en -valid_tgt new.de "
      "-subword none -save_data new");
  const std::string tune = "onmt-train -data new -train_from m -learning_rate 1e-20 -auto_resume ";
  expect_refusal(tune + "-save_model n", "-update_vocab");

  for (const char* steps : {"1", "2"})
    succeed(tune + "-save_model merged -update_vocab -train_steps " + steps);
  auto merged = vectors("merged", "target");
  EXPECT_EQ(merged.erase("Zebra"), 1);
  EXPECT_EQ(merged, vectors("m", "target"));
  const std::string translate = "onmt-translate -src valid.en -output - -model ";
  EXPECT_EQ(succeed(translate + "merged").out, succeed(translate + "m").out);

  EXPECT_THAT(succeed(tune + "-save_model replaced -update_vocab replace -train_steps 1").err,
              HasSubstr("source vocabulary keeps 5 tokens, gains 1 and loses 179"));
  EXPECT_EQ(vectors("replaced").at("the"), vectors("m").at("the"));
}

TEST_F(Vocabularies, Int16TrainsAndTranslatesOnTheCpuAlone) {
  if (succeed("onmt-train -version").out.find("portable") != std::string::npos)
    GTEST_SKIP() << "this CPU lacks AVX2";
  EXPECT_THAT(succeed(train + "-save_model m -end_epoch 3 -precision int16").err,
              HasSubstr(", int16,"));
  const std::string translate = "onmt-translate -src valid.en -output - -model m ";
  EXPECT_EQ(succeed(translate + "-precision int16").out, succeed(translate).out);
  expect_refusal(translate + "-precision int16 -gpuid 1", "for the CPU");
}

TEST_F(Vocabularies, AnAddedCorpusDoesNotCostTheBestModel) {
  succeed(preprocess + " -save_data more -vocab_from data-train.onmt -seq_length 8");
  succeed(train + "-save_model m -end_epoch 4");
  const std::string best = folder.read("m_best.safetensors");
  succeed("onmt-train -data data more -save_model m -auto_resume -end_epoch 5 -learning_rate 0.7");
  EXPECT_TRUE(folder.read("m_best.safetensors") == best);
}

}  // namespace
}  // namespace onmt::testing
