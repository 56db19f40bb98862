#include "onmt/search/beam.h"

#include <gmock/gmock.h>

#include <cmath>

#include "onmt/base/error.h"

namespace onmt {
namespace {

using ::testing::ElementsAre;

// Each live hypothesis gets two words, and attends to a source of two.
void advance(Beam& beam, std::vector<TokenId> words, std::vector<float> log_probs,
             std::vector<float> attention = {}) {
  const Index rows = std::ssize(beam.live());
  ASSERT_EQ(std::ssize(words), 2 * rows);
  beam.advance({{log_probs.data(), rows, 2}, {words.data(), rows, 2}, {attention.data(), rows, 2}});
}

TEST(Beam, GoesOnWhileALiveHypothesisLeads) {
  const DecodingOptions options{.beam_size = 2};
  Beam beam(options, 2);
  advance(beam, {4, 5}, {-1, -2});
  advance(beam, {6, kEnd, 7, 8}, {-0.5, -1, -3, -4});
  ASSERT_EQ(beam.live().size(), 1);
  advance(beam, {kEnd, 9}, {-0.25, -5});
  EXPECT_TRUE(beam.live().empty());
  EXPECT_THAT(beam.results()[0].words, ElementsAre(4, 6));
  EXPECT_EQ(beam.results()[0].score, -1.75);
}

TEST(Beam, NormalisesLengthAsOpenNmtOrByTheAverage) {
  const auto score_with = [](const DecodingOptions& options) {
    Beam beam(options, 2);
    advance(beam, {4, 5}, {-1, -9});
    advance(beam, {kEnd, 5}, {-2, -9});
    return beam.results().at(0).score;
  };
  EXPECT_DOUBLE_EQ(score_with({.beam_size = 1, .length_norm = 0.6}), -3 / std::pow(7.0 / 6, 0.6));
  EXPECT_DOUBLE_EQ(
      score_with({.beam_size = 1, .length_penalty = DecodingOptions::LengthPenalty::average}),
      -1.5);
}

TEST(Beam, PenalisesSourceWordsLeftUncovered) {
  const DecodingOptions options{.beam_size = 1, .coverage_norm = 0.5};
  Beam beam(options, 2);
  advance(beam, {4, 5}, {-1, -9}, {0.9, 0.1});
  advance(beam, {kEnd, 5}, {-2, -9}, {0.8, 0.2});
  EXPECT_NEAR(beam.results().at(0).score, -3 + 0.5 * std::log(0.3001), 1e-6);
}

TEST(Beam, AlignsEachWordWithItsOwnParentsAttention) {
  const DecodingOptions options{.beam_size = 2, .max_sent_length = 2, .replace_unk = true};
  Beam beam(options, 2);
  advance(beam, {4, 5}, {-1, -2}, {0.9, 0.1});
  advance(beam, {6, 7, kUnknown, 8}, {-8, -9, -1, -9}, {0.9, 0.1, 0.3, 0.7});
  EXPECT_THAT(beam.results()[0].words, ElementsAre(5, kUnknown));
  EXPECT_THAT(beam.results()[0].alignments, ElementsAre(0, 1));
  EXPECT_TRUE(beam.results()[0].is_truncated);
}

TEST(Beam, WeighsTheEndBySourceLengthOverSteps) {
  const DecodingOptions options{.beam_size = 1, .eos_norm = 0.25};
  Beam beam(options, 2);
  std::array log_probs = {-1.F};
  std::array<TokenId, 1> words = {5};
  std::array end = {kEnd};
  std::array end_log_prob = {-1.5F};
  beam.advance({{log_probs.data(), 1, 1}, {words.data(), 1, 1}});
  beam.advance({.log_probs = {log_probs.data(), 1, 1},
                .words = {words.data(), 1, 1},
                .wanted_words = {end.data(), 1, 1},
                .wanted_log_probs = {end_log_prob.data(), 1, 1}});
  EXPECT_DOUBLE_EQ(beam.results().at(0).log_prob, -1 - 1.5 * 0.25 * 2 / 2);
}

TEST(Beam, AnUnlikelyTermTakesThePlaceOfTheWordsWrittenForItsSource) {
  const DecodingOptions options{.beam_size = 1};
  Beam beam(options, 2,
            {{.terms = {{{8, 9}, 1, 2}}, .kind_of = [](TokenId) { return TokenKind::letters; }}});
  const std::array<TokenId, 5> own = {4, 5, 6, 7, kEnd};
  for (std::size_t t = 0; t < own.size(); ++t) {
    const float on_term = t == 1 ? 0.9F : t == 2 ? 0.8F : 0.001F;
    const Index rows = std::ssize(beam.live());
    std::vector<TokenId> words(rows, own[t]), wanted = {8, 9};
    std::vector<float> log_probs(rows, -0.1F), unlikely(2, -20), attention = {1 - on_term, on_term};
    beam.advance({.log_probs = {log_probs.data(), rows, 1},
                  .words = {words.data(), rows, 1},
                  .wanted_words = {wanted.data(), rows, 2, 0},
                  .wanted_log_probs = {unlikely.data(), rows, 2, 0},
                  .alignment = {attention.data(), rows, 2, 0}});
  }
  const Hypothesis best = beam.results().at(0);
  EXPECT_THAT(best.words, ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(best.terms, ElementsAre(::testing::FieldsAre(1, 2, false)));
}

TEST(Beam, PruningDropsWhatIsFarBehind) {
  const DecodingOptions options{.beam_size = 2, .beam_prune = 3};
  Beam beam(options, 2);
  advance(beam, {4, 5}, {-1, -3.9});
  ASSERT_EQ(beam.live().size(), 2);
  advance(beam, {6, 7, 8, 9}, {-0.5, -4, -1, -2});
  EXPECT_EQ(beam.live().size(), 1);
}

TEST(Beam, RefusesPredictionsThatAreNotNumbers) {
  const DecodingOptions options;
  Beam beam(options, 2);
  EXPECT_THROW(advance(beam, {4, 5}, {NAN, NAN}), Error);
}

}  // namespace
}  // namespace onmt
