#include "onmt/text/subword_sampler.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "onmt/text/subword_learner.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

std::vector<std::string> sample_lines() {
  std::vector<std::string> lines = lines_of(read_file(source_path("data/samples/valid.de")));
  lines.resize(60);
  return lines;
}

Codec learned(SubwordKind kind) {
  const SubwordModel model = learn_subwords(sample_lines(), kind, 200);
  std::vector<std::string> pieces;
  for (const SubwordModel::Piece& piece : model.pieces()) pieces.push_back(piece.text);
  return Codec(Vocabulary(pieces), Tokenizer(model));
}

std::string text_of(const Codec& codec, const std::vector<TokenId>& ids) {
  std::string text;
  for (const TokenId id : ids) text += codec.vocabulary().token(id);
  return text;
}

TEST(SubwordSampler, ChangesTheSplitAndNeverTheText) {
  Random random(1);
  for (const SubwordKind kind : {SubwordKind::bpe, SubwordKind::unigram}) {
    const Codec codec = learned(kind);
    const SubwordSampler sampler(codec, 0.2);
    int changed = 0;
    for (const std::string& line : sample_lines()) {
      const std::vector<TokenId> ids = codec.encode(line + " ab☃cd").ids;
      std::vector<TokenId> sampled;
      sampler.sample(ids, random, sampled);
      EXPECT_EQ(text_of(codec, sampled), text_of(codec, ids));
      changed += sampled != ids ? 1 : 0;
    }
    EXPECT_GT(changed, 40);
  }
}

TEST(SubwordSampler, WithoutDropoutBpeSplitsAsSentencePieceDoes) {
  const Codec codec = learned(SubwordKind::bpe);
  const SubwordSampler sampler(codec, 0);
  Random random(1);
  for (const std::string& line : sample_lines()) {
    std::vector<TokenId> sampled;
    sampler.sample(codec.encode(line).ids, random, sampled);
    EXPECT_EQ(sampled, codec.encode(line).ids);
  }
}

TEST(SubwordSampler, DrawsUnigramSplitsInProportionToTheirProbability) {
  constexpr double kAlpha = 0.1;
  constexpr int kDraws = 5000;
  const Codec codec = learned(SubwordKind::unigram);
  const SubwordSampler sampler(codec, kAlpha);
  const std::vector<TokenId> word = codec.encode("den").ids;
  std::map<std::vector<TokenId>, int> counts;
  Random random(1);
  for (int i = 0; i < kDraws; ++i) {
    std::vector<TokenId> sampled;
    sampler.sample(word, random, sampled);
    ++counts[sampled];
  }
  ASSERT_GT(counts.size(), 2);

  const auto weight_of = [pieces = codec.tokenizer().subwords().pieces()](const auto& ids) {
    double score = 0;
    for (const TokenId id : ids) score += pieces.at(id - kSpecialTokens.size()).score;
    return std::exp(kAlpha * score);
  };
  double total = 0;
  for (const auto& [ids, count] : counts) total += weight_of(ids);
  for (const auto& [ids, count] : counts)
    EXPECT_NEAR(1.0 * count / kDraws, weight_of(ids) / total, 0.025);
}

TEST(SubwordSampler, WordsAndCharactersOfferNoChoice) {
  EXPECT_FALSE(SubwordSampler(learned(SubwordKind::character), 0.1).has_choices());
  EXPECT_FALSE(SubwordSampler(Codec(Vocabulary({"word"})), 0.1).has_choices());
}

}  // namespace
}  // namespace onmt::testing
