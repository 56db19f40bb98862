#include "onmt/text/subword_learner.h"

#include <gmock/gmock.h>

#include <map>

#include "onmt/base/random.h"
#include "onmt/base/unicode.h"
#include "onmt/text/bpe_learner.h"
#include "onmt/text/codec.h"

namespace onmt::testing {
namespace {

using Symbols = std::vector<std::string>;

// Counts all pairs anew for each merge.
std::string merge_plainly(std::vector<Symbols>& words) {
  std::map<std::pair<std::string, std::string>, Index> counts;
  for (const Symbols& word : words)
    for (std::size_t i = 0; i + 1 < word.size(); ++i) ++counts[{word[i], word[i + 1]}];
  std::pair<Index, std::pair<std::string, std::string>> best;
  for (const auto& [pair, count] : counts) best = std::max(best, {count, pair});
  if (best.first < 2) return "";
  const auto& [left, right] = best.second;
  for (Symbols& word : words)
    for (Index i = 0; i + 1 < std::ssize(word); ++i)
      if (word[i] == left && word[i + 1] == right) {
        word[i] += right;
        word.erase(word.begin() + i + 1);
      }
  return left + " " + right;
}

TEST(BpeMerger, MergesAsThePlainAlgorithmDoes) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::vector<Symbols> words(30);
    BpeMerger merger({});
    for (Symbols& word : words) {
      word.resize(1 + random.next() % 12);
      for (std::string& symbol : word) symbol = std::string(1, char('a' + random.next() % 3));
      merger.add_word(std::vector<std::string_view>(word.begin(), word.end()), 1);
    }
    for (std::string expected = "?"; !expected.empty();) {
      expected = merge_plainly(words);
      const auto merge = merger.merge_next();
      ASSERT_EQ(merge ? merge->left + " " + merge->right : "", expected) << "seed " << seed;
    }
  }
}

TEST(SubwordLearner, KeepsScriptsApartAndPiecesShort) {
  const std::vector<std::string> lines(5, "京都でabc123 " + std::string(100, 'x'));
  const SubwordModel model = learn_subwords(lines, SubwordKind::bpe, 1000);
  EXPECT_EQ(model.split("京都でabc123"), "▁京都で abc 123");
  for (const SubwordModel::Piece& piece : model.pieces())
    EXPECT_LE(code_points(piece.text).size(), 16) << piece.text;
}

TEST(SubwordLearner, AddsFrequentPiecesAndSplitsOtherTextAsBefore) {
  const std::vector<std::string> old_text(9, "the dog and the cat sat on the mat");
  for (const SubwordKind kind : {SubwordKind::bpe, SubwordKind::unigram}) {
    const SubwordModel model = learn_subwords(old_text, kind, 30);
    const SubwordModel extended = extend_subwords(model, Symbols(5, "document 5€"), 100, 5);
    EXPECT_EQ(extended.split("document 5€"), "▁document ▁5€");
    EXPECT_EQ(extended.split("the cat sat"), model.split("the cat sat"));
  }
}

TEST(ByteFallback, WritesAnyUnseenCharacterAndReadsItBack) {
  const Codec codec =
      Codec(Vocabulary({"▁", "a", "b"}), Tokenizer(learn_subwords({"a b"}, SubwordKind::bpe, 7)))
          .with_byte_fallback();
  for (const char* text : {"a€b", "😀 京都", "a▁b", "<0x41>", "<unk>"}) {
    const EncodedText encoded = codec.encode(text);
    EXPECT_THAT(encoded.ids, ::testing::Not(::testing::Contains(kUnknown))) << text;
    EXPECT_EQ(codec.decode(encoded.tokens), text);
  }
}

}  // namespace
}  // namespace onmt::testing
