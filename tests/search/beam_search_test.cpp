#include "onmt/search/beam_search.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "onmt/checks/tiny_model.h"
#include "onmt/translate/translator.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

using checks::TinyModel;
using ::testing::AnyOfArray;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

void set_output_bias(TinyModel& model, TokenId word, float bias) {
  const Parameter& output_bias = model.parameters().parameters().back();
  upload(model.backend(), output_bias.value().columns(word, 1), {&bias, 1});
}

std::vector<std::vector<Hypothesis>> search(const Ensemble& models, const DecodingOptions& options,
                                            const std::vector<TokenPair>& sources,
                                            const Constraints& constraints = {}) {
  BeamSearch search(models.first().backend(), models, options);
  search.restart(std::ssize(sources));
  std::vector<SearchQuery> group;
  group.reserve(sources.size());
  for (const TokenPair& pair : sources)
    group.push_back({.constraints = constraints, .sentence = pair, .id = std::ssize(group)});
  search.add(group);
  std::vector<std::vector<Hypothesis>> found(sources.size());
  while (!search.is_idle())
    for (BeamSearch::Result& result : search.step()) found[result.id] = result.n_best;
  return found;
}

// Every sentence of fewer than `limit` words, best first.
std::vector<Hypothesis> exhaustive_search(const TinyModel& model, std::span<const TokenId> source,
                                          std::size_t limit,
                                          const LanguageModel* language_model = nullptr) {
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
  for (std::size_t i = 0; i < all.size() && language_model != nullptr; ++i)
    all[i].log_prob += 0.5 * score_pairs(ctx, *language_model, {&pairs[i], 1})[0].log_prob;
  std::ranges::sort(all, std::greater(), &Hypothesis::log_prob);
  return all;
}

void expect_exhaustive(const TinyModel& model, const LanguageModel* language_model) {
  const std::vector<TokenPair> sources = {{model.pairs()[0].source}, {model.pairs()[1].source}};
  auto found =
      search({{&model}, language_model},
             {.beam_size = 120, .n_best = 120, .max_sent_length = 4, .lm_weight = 0.5}, sources);

  for (std::size_t s = 0; s < sources.size(); ++s) {
    std::erase_if(found[s], [](const Hypothesis& h) { return h.is_truncated; });
    const std::vector<Hypothesis> expected =
        exhaustive_search(model, sources[s].source, 4, language_model);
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
  for (const char* options : {"encoder_type: brnn", "rnn_type: GRU",
                              "{input_feed: false, residual: true}", "decoder_type: transformer"})
    expect_exhaustive(TinyModel(backend(), options, 6), nullptr);
}

TEST_P(SearchTest, SoDoesOneThatIsFusedWithALanguageModel) {
  for (const char* options : {"rnn_type: GRU", "{decoder_type: transformer, layers: 1}"}) {
    const checks::Tiny<LanguageModel> language_model(backend(), options, 6);
    expect_exhaustive(TinyModel(backend(), "layers: 1", 6), &language_model);
  }
}

TEST_P(SearchTest, StoppingEarlyDoesNotMissTheBest) {
  TinyModel model(backend(), "", 6);
  set_output_bias(model, kEnd, 1);
  const std::span<const TokenId> source = model.pairs()[0].source;
  const auto found = search({{&model}}, {.beam_size = 40, .max_sent_length = 30}, {{source}});
  EXPECT_EQ(found[0][0].words, exhaustive_search(model, source, 4)[0].words);
}

void expect_independence(const Ensemble& models) {
  const TranslationModel& model = models.first();
  std::vector<EncodedText> sources;
  for (const char* line :
       {"w4 w5", "", "w6 w7 w8 w9 w10 w4 w4", "w9", "unknown w5 w6", " ", "w10 w8", "w7 w7 w5"})
    sources.push_back(model.source_codec().encode(line));
  const DecodingOptions options{
      .beam_size = 3, .n_best = 2, .max_length_ratio = 0.5, .length_norm = 1, .coverage_norm = 0.2};
  Translator translator(model.backend(), models, options);
  const auto alone = translator.translate(sources, 1);
  const auto together = translator.translate(sources, 3);  // Some join while others run.
  for (std::size_t i = 0; i < sources.size(); ++i)
    for (const int rank : {0, 1}) {
      EXPECT_EQ(together[i].at(rank).text, alone[i].at(rank).text);
      EXPECT_NEAR(together[i][rank].score, alone[i][rank].score, 1e-5);
      EXPECT_EQ(together[i][rank].text.empty(), sources[i].ids.empty());
    }
}

TEST_P(SearchTest, ASentenceDoesNotDependOnItsBatch) {
  for (const char* options :
       {"encoder_type: brnn", "{encoder_type: pdbrnn, dec_layers: 1, decoder_type: transformer}",
        "{encoder_type: transformer, decoder_type: transformer, position_encoding: rotary, "
        "rnn_size: 8, heads: 2}"}) {
    const TinyModel model(backend(), options);
    expect_independence({{&model}});
  }
}

Shortlist shortlist_of(const TinyModel& model, const Shortlist::Sizes& sizes) {
  return Shortlist::learn(model.pairs(), model.source_codec(), model.target_codec(), sizes);
}

TEST_P(SearchTest, NorDoesItWithAShortlistWhichHoldsAllThatItWrites) {
  const TinyModel model(backend(), "", 40);
  const Shortlist shortlist = shortlist_of(model, {.frequent_words = 5, .translations = 2});
  expect_independence({{&model}, nullptr, &shortlist});

  const std::span<const TokenId> source = model.pairs()[1].source;
  std::vector<TokenId> listed = shortlist.more_for(source, {});
  listed.insert(listed.end(), shortlist.frequent().begin(), shortlist.frequent().end());
  const auto found = search({{&model}, nullptr, &shortlist}, {.n_best = 5}, {{source}});
  for (const Hypothesis& h : found[0]) EXPECT_THAT(h.words, Each(AnyOfArray(listed)));
}

TEST_P(SearchTest, AShortlistOfAllWordsChangesNothing) {
  const TinyModel model(backend(), "");
  const Shortlist shortlist = shortlist_of(model, {.frequent_words = 6});
  static constexpr std::array<TokenId, 7> kEveryWord = {4, 5, 6, 7, 8, 9, 10};
  const Hypothesis listed = search({{&model}, nullptr, &shortlist}, {}, {{kEveryWord}})[0][0];
  const Hypothesis whole = search({{&model}}, {}, {{kEveryWord}})[0][0];
  EXPECT_EQ(listed.words, whole.words);
  EXPECT_NEAR(listed.log_prob, whole.log_prob, 1e-4);
}

double log_prob_under(const TinyModel& model, std::span<const TokenId> source,
                      const Hypothesis& hypothesis) {
  Context ctx(model.backend(), Context::Mode::inference);
  return score_pairs(ctx, model, std::array{TokenPair{source, hypothesis.words}})[0].log_prob;
}

TEST_P(SearchTest, AnEnsembleAveragesItsModelsLogProbabilities) {
  TinyModel one(backend(), ""), other(backend(), "decoder_type: transformer");
  set_output_bias(one, kEnd, 2);
  const std::span<const TokenId> source = one.pairs()[0].source;
  const Hypothesis best = search({{&one, &other}}, {}, {{source}})[0][0];
  EXPECT_NEAR(best.log_prob,
              (log_prob_under(one, source, best) + log_prob_under(other, source, best)) / 2, 1e-4);
}

TEST_P(SearchTest, APrefixAndTermsAreWrittenWhateverTheModelThinks) {
  TinyModel model(backend(), "");
  const Constraints constraints{.prefix = {9, 4}, .terms = {{{6, 7}}, {{8}}, {{8}}, {{4}}}};
  const std::span<const TokenId> source = model.pairs()[0].source;
  for (const TokenId favourite : {kEnd, 5}) {  // It would end at once, or never.
    set_output_bias(model, favourite, favourite == kEnd ? 9 : 30);
    for (const Index beam_size : {1, 4}) {
      const auto found = search({{&model}}, {.beam_size = beam_size, .n_best = beam_size},
                                {{source}}, constraints);
      for (const Hypothesis& h : found[0]) {
        EXPECT_THAT(std::span(h.words).first(2), ElementsAre(9, 4));
        std::set<Index> starts;
        for (std::size_t i = 0; i < h.terms.size(); ++i) {
          starts.insert(h.terms[i].first);
          EXPECT_THAT(std::span(h.words).subspan(h.terms[i].first, h.terms[i].size),
                      ElementsAreArray(constraints.terms[i].words));
        }
        EXPECT_EQ(starts.size(), 4);
        if (!h.is_truncated) {
          EXPECT_NEAR(h.log_prob, log_prob_under(model, source, h), 1e-3);
        }
      }
    }
  }
}

TEST_P(SearchTest, BlockingEndsALoop) {
  TinyModel model(backend(), "");
  set_output_bias(model, 5, 20);
  set_output_bias(model, kEnd, -20);
  const std::vector<TokenId> words =
      search({{&model}}, {.block_ngram_repeat = 2}, {{model.pairs()[1].source}})[0][0].words;
  std::set<std::pair<TokenId, TokenId>> pairs;
  for (std::size_t t = 1; t < words.size(); ++t) pairs.emplace(words[t - 1], words[t]);
  EXPECT_EQ(pairs.size(), 13);
}

TEST_P(SearchTest, SamplesComeAsOftenAsTheyAreLikely) {
  const TinyModel model(backend(), "layers: 1", 6);
  const std::vector<TokenPair> source = {{model.pairs()[1].source}};
  const auto likely = search({{&model}}, {.n_best = 3, .max_sent_length = 1}, source)[0];
  const auto drawn =
      search({{&model}},
             {.beam_size = 600, .n_best = 600, .max_sent_length = 1, .sampling = TokenSampling{}},
             source)[0];
  double total = 0;
  for (const Hypothesis& h : likely) total += std::exp(h.log_prob);
  for (const Hypothesis& h : likely)
    EXPECT_NEAR(double(std::ranges::count(drawn, h.words, &Hypothesis::words)) / 600,
                std::exp(h.log_prob) / total, 0.07);
}

TEST(TokenSampling, TopKAndTopPCutOffTheTail) {
  const std::array logits = {std::log(0.1F), std::log(0.5F), -INFINITY, std::log(0.3F),
                             std::log(0.1F)};
  const auto drawn_by = [&](const TokenSampling& drawing) {
    std::set<Index> words;
    Random random(1);
    for (int i = 0; i < 200; ++i) words.insert(drawing(logits, random));
    return words;
  };
  EXPECT_THAT(drawn_by({}), ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(drawn_by({.top_k = 3}), ElementsAre(0, 1, 3));
  EXPECT_THAT(drawn_by({.top_p = 0.7}), ElementsAre(1, 3));
  EXPECT_THAT(drawn_by({.temperature = 0.02}), ElementsAre(1));
}

TEST_P(SearchTest, AModelThatFavoursControlTokensStillWritesAWord) {
  TinyModel model(backend(), "");
  for (const TokenId word : {kPad, kBegin, kEnd}) set_output_bias(model, word, 20);
  const auto found = search({{&model}}, {}, {{model.pairs()[0].source}});
  EXPECT_THAT(found[0][0].words,
              ::testing::ElementsAre(::testing::Not(::testing::AnyOf(kPad, kBegin, kEnd))));
}

TEST_P(SearchTest, ALoopingModelIsCutOffRelativeToItsSource) {
  TinyModel model(backend(), "");
  set_output_bias(model, 5, 20);
  const auto found = search({{&model}}, {.beam_size = 1}, {{model.pairs()[1].source}});
  EXPECT_EQ(found[0][0].words, std::vector<TokenId>(4 * 1 + 10, 5));
  EXPECT_TRUE(found[0][0].is_truncated);
}

TEST_P(SearchTest, UnknownWordsAreCopiedFromTheirOwnSentence) {
  TinyModel model(backend(), "");
  set_output_bias(model, kUnknown, 20);
  const std::vector sources = {model.source_codec().encode("Zürich"),
                               model.source_codec().encode("w4 w5 w6 w7 w8")};
  Translator translator(model, {.max_sent_length = 2, .replace_unk = true});
  EXPECT_EQ(translator.translate(sources, 30)[0][0].text, "Zürich Zürich");
}

}  // namespace
}  // namespace onmt::testing
