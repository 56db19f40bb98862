#include "onmt/text/codec.h"

#include "onmt/io/archive.h"
#include "onmt/text/subword_learner.h"
#include "onmt/text/token_counts.h"
#include "tests/base/refusal.h"
#include "tests/support/files.h"
#include "tests/support/property.h"

namespace onmt::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using Words = std::vector<std::string>;

constexpr ArchiveFormat kFormat = {"onmt-test", 1, "test file", "a test"};

// Model-written.
const Words kText = {"the cat sees the dog.", "the dogs see the cats.", "a quiet cat sleeps",
                     "the quiet dog sleeps", "x² is (not) <s>, ™ …"};

Codec learned_codec(SubwordKind kind, Index size = 60) {
  const Tokenizer tokenizer(learn_subwords(kText, kind, size));
  ThreadPool pool(1);
  TokenCounts counts(pool);
  for (const std::string& line : kText) counts.add({{tokenizer.tokenize(line)}});
  counts.add_characters();
  return Codec(counts.vocabulary({}), tokenizer);
}

Codec stored_and_loaded(const Codec& codec, const std::string& normalization = "nfc") {
  const ScratchFolder folder;
  ArchiveWriter archive(kFormat);
  codec.store(archive, "source");
  archive.set_metadata("source.normalization", normalization);
  OutputFile file(folder.path("codec"));
  archive.write(file);
  file.commit();
  return Codec::load(Archive(file.path(), kFormat), "source");
}

TEST(WordCodec, SplitsAtEveryKindOfWhiteSpace) {
  const Codec codec(Vocabulary({"a", "b"}));
  EXPECT_THAT(codec.encode(" a\u00A0b\ta \u3000b\u2028a\r\u202F").ids, ElementsAre(4, 5, 4, 5, 4));
  EXPECT_THAT(codec.encode(" \u00A0\t").ids, IsEmpty());
}

TEST(WordCodec, TreatsComposedAndDecomposedAccentsAlike) {
  EXPECT_THAT(Codec(Vocabulary({"é"})).encode("é e\u0301").ids, ElementsAre(4, 4));
}

TEST(WordCodec, KeepsTheTextOfUnknownAndSpecialWords) {
  const EncodedText text = Codec(Vocabulary({"a"})).encode("a Zoë </s>");
  EXPECT_THAT(text.ids, ElementsAre(4, kUnknown, kUnknown));
  EXPECT_THAT(text.tokens, ElementsAre("a", "Zoë", "</s>"));
}

TEST(WordCodec, DecodesToOneLineWhateverTheTokensHold) {
  EXPECT_EQ(Codec(Vocabulary({"a"})).decode(Words{"a\nb", "<unk>", "c\u2028"}), "a b <unk> c");
}

TEST(WordCodec, SurvivesStorage) {
  const Codec codec(Vocabulary({"süß", "b"}));
  EXPECT_EQ(stored_and_loaded(codec), codec);
}

TEST(WordCodec, RefusesANormalizationOfALaterRelease) {
  EXPECT_THAT([] { stored_and_loaded(Codec(Vocabulary({"a"})), "other"); },
              IsRefusedWith("'other'", "Update onmt"));
}

class SubwordCodec : public ::testing::TestWithParam<SubwordKind> {};

TEST_P(SubwordCodec, GivesBackAnyNormalizedText) {
  const Codec codec = learned_codec(GetParam());
  const Words parts = {"the", "cat", " ",    "\t",    "x²",   "™",      "…",      "▁",
                       "▅",   "￨",   "日本", "<unk>", "</s>", "\u200C", "\u200B", "\u0301"};
  expect_property([&] {
    std::string line;
    for (const auto& part : *rc::gen::container<Words>(rc::gen::elementOf(parts))) line += part;
    const EncodedText text = codec.encode(line);
    RC_ASSERT(codec.decode(text.tokens) == normalized(line));
    RC_ASSERT(text.ids == codec.look_up(codec.tokenizer().tokenize(line)));
    for (const TokenId id : text.ids) RC_ASSERT(id == kUnknown || id > kEnd);
  });
}

TEST_P(SubwordCodec, NeedsNoUnknownTokenForKnownCharacters) {
  EXPECT_THAT(learned_codec(GetParam()).encode("q qu uiet sle eeps hog <s>").ids,
              Each(Not(kUnknown)));
}

TEST_P(SubwordCodec, MarksUnseenCharactersAndDecodesTheMarkAsIs) {
  const Codec codec = learned_codec(GetParam());
  EXPECT_THAT(codec.encode("the 猫").ids, Contains(kUnknown).Times(1));
  EXPECT_EQ(codec.decode(Words{"▁the", "▁", "<unk>", "s"}), "the <unk>s");
}

TEST_P(SubwordCodec, IsLearnedAlikeEachTimeAndSurvivesStorage) {
  const Codec codec = learned_codec(GetParam());
  const Codec loaded = stored_and_loaded(codec);
  EXPECT_EQ(loaded, learned_codec(GetParam()));
  EXPECT_EQ(loaded.encode("the cats sleep").ids, codec.encode("the cats sleep").ids);
}

TEST_P(SubwordCodec, ShrinksToWhatATinyTextYields) {
  EXPECT_LT(learn_subwords({"a"}, GetParam(), 8000).size(), 10);
}

TEST_P(SubwordCodec, NamesTheSmallestSizeThatWorks) {
  EXPECT_THAT([] { learn_subwords({"ab cab"}, GetParam(), 7); },
              IsRefusedWith("-subword_size 7", "take 8"));
  EXPECT_EQ(learn_subwords({"ab cab"}, GetParam(), 8).size(), 8);
}

INSTANTIATE_TEST_SUITE_P(EveryKind, SubwordCodec,
                         ::testing::Values(SubwordKind::bpe, SubwordKind::unigram,
                                           SubwordKind::character));

TEST(Subwords, FallBackOnSmallerPiecesOfTheVocabulary) {
  const Tokenizer tokenizer(learn_subwords(kText, SubwordKind::bpe, 200));
  ASSERT_EQ(tokenizer.tokenize("quiet"), "▁quiet");
  const Codec codec(Vocabulary({"▁", "▁qu", "i", "e", "et"}), tokenizer);
  EXPECT_THAT(codec.encode("quiet").tokens, ElementsAre("▁qu", "i", "et"));
}

TEST(Subwords, RefuseBytesThatAreNoModel) {
  EXPECT_THAT([] { SubwordModel("no model").split("a"); }, IsRefusedWith("cannot be read"));
}

TEST(Subwords, AreLearnedFromLongLinesToo) {
  std::string line;
  for (int i = 0; i < 2000; ++i) line += "日本";
  const SubwordModel model = learn_subwords({line}, SubwordKind::bpe, 8);
  EXPECT_EQ(model.split("日本日本"), "▁ 日本 日本");
}

}  // namespace
}  // namespace onmt::testing
