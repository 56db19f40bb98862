#include "onmt/checks/fast_paths.h"

#include <gmock/gmock.h>

#include "onmt/cpu/backend.h"
#include "onmt/device/gpu.h"
#include "tests/support/cuda.h"

namespace onmt::testing {
namespace {

class CudaFastPaths : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!prepare_cuda()) GTEST_SKIP() << "this build has no CUDA";
  }

  cpu::CpuBackend cpu_{1};
};

class CudaBf16Layers : public CudaFastPaths {};

INSTANTIATE_TEST_SUITE_P(
    cuda, CudaBf16Layers,
    ::testing::Values("position_encoding: score_bias, bias_distance: 9, bias_buckets: 8, "
                      "score_scale: 1, linear_bias: false",
                      "position_encoding: rotary, norm_position: post, embedding_norm: true",
                      "gated_ff: true, activation: gelu_tanh, lora_rank: 3, recompute: true",
                      "head_size: 40, share_embeddings: true, share_decoder_embeddings: true",
                      "encoder_type: brnn", "rnn_size: 264, head_size: 8, layer_norm: rms"));

TEST_P(CudaBf16Layers, AgreeWithTheCpu) {
  if (!has_precision(list_gpus().gpus[0], Precision::bf16)) GTEST_SKIP() << "this GPU has no bf16";
  std::string options = GetParam();
  for (const std::string usual :
       {"encoder_type: transformer", "decoder_type: transformer", "layers: 1", "heads: 2",
        "rnn_size: 16", "word_vec_size: 16", "transformer_ff: 24", "activation: silu",
        "dropout: 0.1", "attention_dropout: 0.2"})
    if ((" " + options).find(" " + usual.substr(0, usual.find(' '))) == std::string::npos)
      options += ", " + usual;
  // An untrained recurrent encoder gives nearly equal keys, whose terms cancel.
  const double tolerance = options.starts_with("encoder_type") ? 0.15 : 0.04;
  for (const bool pads : {false, true}) {
    const auto gpu = open_gpu(1,
                              {.precision = Precision::bf16,
                               .uses_graphs = pads,
                               .uses_epilogues = !pads,
                               .uses_bf16_layers = true},
                              0);
    EXPECT_EQ(checks::compare_models(options, *gpu, cpu_, tolerance), std::nullopt) << pads;
  }
}

class CudaFusedRnn : public CudaFastPaths {};

INSTANTIATE_TEST_SUITE_P(cuda, CudaFusedRnn,
                         ::testing::Values("layers: 1, global_attention: dot",
                                           "layers: 3, dropout: 0.3, bridge: none",
                                           "rnn_type: tanh, rnn_grad_clip: 0.1"));

TEST_P(CudaFusedRnn, AgreesWithTheCpu) {
  EXPECT_EQ(
      checks::compare_models(GetParam(), *open_gpu(1, {.uses_fused_rnn = true}, 0), cpu_, 1e-4),
      std::nullopt);
}

}  // namespace
}  // namespace onmt::testing
