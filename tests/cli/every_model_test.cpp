// Each kind of model gets all that training has: exact resume, several workers, and the GPU.
#include <fmt/core.h>

#include "onmt/io/archive.h"
#include "tests/cli/tiny_run.h"
#include "tests/support/cuda.h"

namespace onmt::testing {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

struct Kind {
  const char* name;
  const char* flags;
  const char* use;
};

constexpr std::array<Kind, 5> kKinds = {{
    {"transformer",
     "-encoder_type transformer -decoder_type transformer -heads 2 -transformer_ff 8 -activation "
     "gelu "
     "-attention_dropout 0.1 -position_encoding rotary -recompute",
     "onmt-translate -max_sent_length 4 -coverage_norm 0.1"},
    {"gru_pyramid", "-rnn_type GRU -encoder_type pdbrnn -layers 2 -rnn_grad_clip 0.5",
     "onmt-translate -max_sent_length 4"},
    {"crf_tagger", "-model_type seqtagger -encoder_type dbrnn -char_size 4 -loglikelihood sentence",
     "onmt-tag"},
    {"truncated_tagger", "-model_type seqtagger -rnn_type tanh -bptt 3 -dropout_type variational",
     "onmt-tag"},
    {"language_model", "-model_type lm -bptt 4 -share_decoder_embeddings",
     "onmt-lm sample -max_length 3"},
}};

class EveryModel : public TinyRun, public ::testing::WithParamInterface<Kind> {
 protected:
  void SetUp() override {
    TinyRun::SetUp();
    // A word's tag is its first letter.
    succeed("for set in train valid; do sed -E 's/([^ ])[^ ]*/\\1/g' $set.en > $set.de; done; " +
            preprocess + " -check_plength -save_data data");
  }

  std::vector<float> weights(const std::string& prefix) const {
    const Archive archive(folder.path(prefix + "_checkpoint.safetensors"));
    std::vector<float> all;
    for (const std::string& name : archive.names())
      if (!archive.is_text(name))
        for (const float value : archive.array<float>(name)) all.push_back(value);
    return all;
  }

  const std::string recipe = fmt::format(
      "onmt-train -data data -rnn_size 8 -word_vec_size 8 -learning_rate 0.3 -threads 1 "
      "-precision fp32 -max_batch_size 4 {} ",
      GetParam().flags);
};

class EveryModelOnAGpu : public EveryModel {};

const auto kNamed = [](const auto& test) { return std::string(test.param.name); };
INSTANTIATE_TEST_SUITE_P(, EveryModel, ::testing::ValuesIn(kKinds), kNamed);
INSTANTIATE_TEST_SUITE_P(cuda, EveryModelOnAGpu, ::testing::ValuesIn(kKinds), kNamed);

TEST_P(EveryModel, ResumesExactlyOnAnyNumberOfThreads) {
  succeed(recipe + "-save_model whole -train_steps 15");
  succeed(recipe + "-save_model parts -train_steps 7");
  succeed("onmt-train -data data -save_model parts -auto_resume -train_steps 15 -threads 3");
  EXPECT_EQ(weights("parts"), weights("whole"));
  succeed("onmt-model info parts && onmt-model release parts_checkpoint.safetensors");
}

TEST_P(EveryModel, LearnsAlikeOnTwoRanks) {
  if (!has_mpi()) GTEST_SKIP() << "no MPI";
  succeed(recipe + "-save_model one -train_steps 4 -accum_count 2");
  succeed(mpirun + "-n 2 " + recipe + "-save_model two -train_steps 4");
  EXPECT_THAT(weights("two"), Pointwise(FloatNear(2e-5), weights("one")));
}

TEST_P(EveryModelOnAGpu, TrainsAndAnswersAsTheCpuDoes) {
  if (!prepare_cuda()) GTEST_SKIP() << "this build has no CUDA";
  const std::string brief = recipe + "-train_steps 10 -curriculum 1 ";
  succeed(brief + "-save_model cpu");
  const bool is_recurrent = GetParam().name != std::string("transformer");
  const Outcome outcome =
      succeed(brief + fmt::format("-save_model gpu -gpuid 1 -cuda_graphs -persistent_rnn {}",
                                  is_recurrent));
  EXPECT_THAT(outcome.err, Not(HasSubstr("turned off")));
  EXPECT_THAT(weights("gpu"), Pointwise(FloatNear(5e-5), weights("cpu")));
  const std::string use = std::string(GetParam().use) + " -src valid.en -output - -model cpu";
  EXPECT_EQ(succeed(use + " -gpuid 1 -precision fp32").out, succeed(use).out);
}

}  // namespace
}  // namespace onmt::testing
