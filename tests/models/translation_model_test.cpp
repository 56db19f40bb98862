#include <gmock/gmock.h>

#include <array>
#include <map>

#include "onmt/checks/gradient_check.h"
#include "onmt/checks/tiny_model.h"
#include "onmt/models/model.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

using checks::TinyModel;
using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr std::array kArchitectures = {
    "{dropout: 0.3, dropout_input: true, label_smoothing: 0.1}",
    "{layers: 1, encoder_type: brnn, brnn_merge: concat, global_attention: concat, dropout: 0.2}",
    "{layers: 1, global_attention: biased_concat, src_eos: true}",
    "{layers: 3, residual: true, word_vec_size: 6, input_feed: false, global_attention: dot, "
    "share_embeddings: true, share_decoder_embeddings: true, dropout: 0.2}",
    "{enc_layers: 1, encoder_type: brnn, bridge: dense_nonlinear, attention: none}",
    "{layers: 1, bridge: none, share_embeddings: true}",
    "{rnn_type: GRU, encoder_type: dbrnn, dropout: 0.2, dropout_type: variational, dropout_words: "
    "0.3}",
    "{rnn_type: tanh, encoder_type: pdbrnn, bridge: dense}",
    "{layers: 1, encoder_type: transformer, decoder_type: transformer, activation: gelu, dropout: "
    "0.1, "
    "attention_dropout: 0.2, activation_dropout: 0.1, position_encoding: rotary}",
    "{enc_layers: 1, encoder_type: brnn, decoder_type: transformer, activation: silu, "
    "norm_position: post, position_encoding: learned, max_pos: 3}",
    "{layers: 1, encoder_type: transformer, activation: silu}",
    // The shapes of flan-T5, mBART and M2M100.
    "{encoder_type: transformer, decoder_type: transformer, heads: 2, head_size: 4, layer_norm: "
    "rms, "
    "linear_bias: false, gated_ff: true, activation: gelu_tanh, position_encoding: score_bias, "
    "bias_buckets: 8, embedding_scale: 4, score_scale: 0.3, output_scale: 0.5, recompute: true}",
    "{layers: 1, encoder_type: transformer, decoder_type: transformer, activation: gelu, "
    "embedding_norm: true, norm_eps: 0.01, position_encoding: learned, position_offset: 2, "
    "max_pos: 9}",
    "{layers: 1, encoder_type: transformer, decoder_type: transformer, activation: silu, "
    "position_encoding: sinusoidal_fairseq, position_offset: 2}",
    "{encoder_type: transformer, decoder_type: ssru, activation: silu, dropout: 0.1, consistency: "
    "2, token_cutoff: 0.2}",
};

class ModelTest : public DeviceTest {};
ONMT_ON_EVERY_DEVICE(ModelTest);

TEST_P(ModelTest, GradientsAgreeWithFiniteDifferences) {
  for (const char* options : kArchitectures) {
    TinyModel model(backend(), options);
    const auto loss = [&](Context& ctx) { return model.batch_loss(ctx); };
    EXPECT_EQ(checks::check_gradients(model.parameters(), loss, GetParam() == "cpu" ? 12 : 1),
              std::nullopt)
        << options;
    if (GetParam() != "cpu") break;  // The emulator is slow, and PyTorch covers the rest there.
  }
}

TEST_P(ModelTest, FreezingAParameterLeavesTheOthersGradientsAlone) {
  for (const char* options : {kArchitectures[1], kArchitectures[6], kArchitectures[11]}) {
    const auto gradients = [&](const std::vector<std::string>& frozen) {
      TrainingTraits traits = checks::tiny_traits(options);
      traits.freeze = frozen;
      const Codec words = checks::numbered_words(11);
      const auto model = declare_model(
          backend(), checks::tiny_architecture(options, ModelType::seq2seq), words, words, traits);
      const checks::TinyBatch batch(*model);
      checks::loss_and_gradients(model->parameters(), [&](Context& ctx) {
        return model->loss(ctx, model->prepare(ctx, batch.pairs()));
      });
      std::map<std::string, std::vector<float>> all;
      for (const Parameter& p : model->parameters().parameters())
        if (!p.is_frozen()) all[p.name()] = checks::dense_gradient(backend(), p);
      return all;
    };
    const auto expected = gradients({});
    std::array<std::vector<std::string>, 2> halves;
    for (std::size_t i = 0; const auto& [name, gradient] : expected)
      halves.at(i++ % 2).push_back(name);
    for (const std::vector<std::string>& frozen : halves) {
      const auto actual = gradients(frozen);
      EXPECT_EQ(actual.size() + frozen.size(), expected.size());
      for (const auto& [name, gradient] : actual)
        EXPECT_THAT(gradient, Pointwise(FloatNear(1e-5), expected.at(name))) << name;
    }
    if (GetParam() != "cpu") break;
  }
}

TEST_P(ModelTest, SteppingMatchesTheWholeSequence) {
  for (const char* options : kArchitectures) {
    const TinyModel model(backend(), options);
    Context ctx(backend(), Context::Mode::inference);
    const PairBatch batch = model.prepare(ctx, model.pairs());
    DecoderState whole = model.encode(ctx, batch.source);
    DecoderState stepped = model.encode(ctx, batch.source);
    const Var expected = model.target()(ctx, batch.target, whole).output;

    const Layout& layout = batch.layout();
    for (Index t = 0; t < layout.steps(); ++t) {
      auto words = download(backend(), layout.at(batch.target.words[0].ids, t));
      std::erase(words, kNoRow);
      if (words.empty()) break;
      const Index rows = std::ssize(words);
      const auto sentences = download(backend(), batch.target.sentences.slice(0, rows));
      const Var actual = model.target().step(ctx, words, sentences, {}, stepped).output;
      EXPECT_THAT(download(backend(), actual.value),
                  Pointwise(FloatNear(1e-5),
                            download(backend(), expected.value.slice(layout.offset(t), rows))))
          << options << ", step " << t;
    }
  }
}

TEST_P(ModelTest, ScoresAPairAlikeAloneAndInABatch) {
  const TinyModel model(backend(), kArchitectures[1]);
  Context ctx(backend(), Context::Mode::inference);
  const std::vector<PairScore> together = score_pairs(ctx, model, model.pairs());
  for (std::size_t i = 0; i < together.size(); ++i) {
    const PairScore alone = score_pairs(ctx, model, {&model.pairs()[i], 1})[0];
    EXPECT_NEAR(alone.log_prob, together[i].log_prob, 1e-5);
    EXPECT_EQ(alone.tokens, std::ssize(model.pairs()[i].target) + 1);
  }
}

TEST_P(ModelTest, DropsTheSameUnitsWhenABatchIsSplit) {
  TinyModel model(backend(), kArchitectures[0]);
  const auto loss_of = [&](std::span<const TokenPair> pairs) {
    return checks::loss_and_gradients(model.parameters(), [&](Context& ctx) {
      return model.loss(ctx, model.prepare(ctx, pairs));
    });
  };
  const std::span<const TokenPair> all = model.pairs();
  EXPECT_NEAR(loss_of(all), loss_of(all.first(1)) + loss_of(all.subspan(1)), 1e-4);
}

TEST_P(ModelTest, RefusesAnIdBeyondItsVocabularyBeforeTheDeviceSeesIt) {
  const TinyModel model(backend(), "");
  Context ctx(backend(), Context::Mode::inference);
  const std::array<TokenId, 1> good = {5};
  const std::array<TokenId, 1> bad = {11};
  EXPECT_THROW(model.prepare(ctx, std::array{TokenPair{bad, good}}), Error);
  EXPECT_THROW(model.prepare(ctx, std::array{TokenPair{good, bad}}), Error);
}

}  // namespace
}  // namespace onmt::testing
