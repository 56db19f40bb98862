#include "onmt/search/beam_search.h"

#include <gmock/gmock.h>

#include "onmt/checks/tiny_model.h"
#include "onmt/search/translator.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

using checks::TinyModel;

void set_output_bias(TinyModel& model, TokenId word, float bias) {
  const Parameter& output_bias = model.parameters().parameters().back();
  upload(model.backend(), output_bias.value().columns(word, 1), {&bias, 1});
}

// Every sentence of fewer than `limit` words, best first.
std::vector<Hypothesis> exhaustive_search(const TinyModel& model, std::span<const TokenId> source,
                                          std::size_t limit, const LanguageModel* fused = nullptr) {
  std::vector<Hypothesis> all(1);
  for (std::size_t i = 0; all[i].words.size() + 1 < limit; ++i)
    for (const TokenId word : {kUnknown, 4, 5}) {
      all.push_back(Hypothesis(all[i]));
      all.back().words.push_back(word);
    }
  all.erase(all.begin());

  std::vector<TokenPair> pairs(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) pairs[i] = {source, all[i].words};
  Context ctx(model.backend(), Context::Mode::inference);
  const std::vector<PairScore> scores = score_pairs(ctx, model, pairs);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].log_prob = scores[i].log_prob;
  for (std::size_t i = 0; i < all.size() && fused != nullptr; ++i)
    all[i].log_prob += 0.5 * score_pairs(ctx, *fused, {&pairs[i], 1})[0].log_prob;
  std::ranges::sort(all, std::greater(), &Hypothesis::log_prob);
  return all;
}

void expect_exhaustive(const TinyModel& model, const LanguageModel* fused) {
  BeamSearch search(
      model, {.beam_size = 120, .n_best = 120, .max_sent_length = 4, .lm_weight = 0.5}, fused);
  const std::vector<TokenPair> sources = {{model.pairs()[0].source}, {model.pairs()[1].source}};
  auto found = search(sources);

  for (std::size_t s = 0; s < sources.size(); ++s) {
    std::erase_if(found[s], [](const Hypothesis& h) { return h.is_truncated; });
    const std::vector<Hypothesis> expected = exhaustive_search(model, sources[s].source, 4, fused);
    ASSERT_EQ(found[s].size(), 3 + 9 + 27);
    for (std::size_t rank = 0; rank < expected.size(); ++rank) {
      EXPECT_EQ(found[s][rank].words, expected[rank].words) << "rank " << rank;
      EXPECT_NEAR(found[s][rank].score, expected[rank].log_prob, 1e-4);
    }
  }
}

class SearchTest : public DeviceTest {};
ONMT_ON_EVERY_DEVICE(SearchTest);

TEST_P(SearchTest, AWideBeamAgreesWithExhaustiveSearch) {
  for (const char* options : {"encoder_type: brnn", "decoder_type: transformer"})
    expect_exhaustive(TinyModel(backend(), options, 6), nullptr);
}

TEST_P(SearchTest, SoDoesOneThatIsFusedWithALanguageModel) {
  for (const char* options : {"rnn_type: GRU", "{decoder_type: transformer, layers: 1}"}) {
    const checks::Tiny<LanguageModel> fused(backend(), options, 6);
    expect_exhaustive(TinyModel(backend(), "layers: 1", 6), &fused);
  }
}

TEST_P(SearchTest, StoppingEarlyDoesNotMissTheBest) {
  TinyModel model(backend(), "", 6);
  set_output_bias(model, kEnd, 1);
  const std::span<const TokenId> source = model.pairs()[0].source;
  const auto found =
      BeamSearch(model, {.beam_size = 40, .max_sent_length = 30})(std::array{TokenPair{source}});
  EXPECT_EQ(found[0][0].words, exhaustive_search(model, source, 4)[0].words);
}

void expect_independence(const TinyModel& model) {
  std::vector<EncodedText> sources;
  for (const char* line : {"w4 w5", "", "w6 w7 w8 w9 w10 w4 w4", "w9", "unknown w5 w6", " "})
    sources.push_back(model.source_codec().encode(line));
  const DecodingOptions options{
      .beam_size = 3, .n_best = 2, .max_length_ratio = 0.5, .length_norm = 1, .coverage_norm = 0.2};
  const auto alone = Translator(model, options, 1).translate(sources);
  const auto together = Translator(model, options, 30).translate(sources);
  for (std::size_t i = 0; i < sources.size(); ++i)
    for (const int rank : {0, 1}) {
      EXPECT_EQ(together[i].at(rank).text, alone[i].at(rank).text);
      EXPECT_NEAR(together[i][rank].score, alone[i][rank].score, 1e-5);
      EXPECT_EQ(together[i][rank].text.empty(), sources[i].ids.empty());
    }
}

TEST_P(SearchTest, ASentenceDoesNotDependOnItsBatch) {
  for (const char* options :
       {"encoder_type: brnn", "{encoder_type: pdbrnn, dec_layers: 1, decoder_type: transformer}"})
    expect_independence(TinyModel(backend(), options));
}

TEST_P(SearchTest, AModelThatFavoursControlTokensStillWritesAWord) {
  TinyModel model(backend(), "");
  for (const TokenId word : {kPad, kBegin, kEnd}) set_output_bias(model, word, 20);
  const auto found = BeamSearch(model, {})(std::array{TokenPair{model.pairs()[0].source}});
  EXPECT_THAT(found[0][0].words,
              ::testing::ElementsAre(::testing::Not(::testing::AnyOf(kPad, kBegin, kEnd))));
}

TEST_P(SearchTest, ALoopingModelIsCutOffRelativeToItsSource) {
  TinyModel model(backend(), "");
  set_output_bias(model, 5, 20);
  const auto found =
      BeamSearch(model, {.beam_size = 1})(std::array{TokenPair{model.pairs()[1].source}});
  EXPECT_EQ(found[0][0].words, std::vector<TokenId>(4 * 1 + 10, 5));
  EXPECT_TRUE(found[0][0].is_truncated);
}

TEST_P(SearchTest, UnknownWordsAreCopiedFromTheirOwnSentence) {
  TinyModel model(backend(), "");
  set_output_bias(model, kUnknown, 20);
  const std::vector sources = {model.source_codec().encode("Zürich"),
                               model.source_codec().encode("w4 w5 w6 w7 w8")};
  Translator translator(model, {.max_sent_length = 2, .replace_unk = true}, 30);
  EXPECT_EQ(translator.translate(sources)[0][0].text, "Zürich Zürich");
}

}  // namespace
}  // namespace onmt::testing
