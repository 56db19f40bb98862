#include "onmt/text/tokenizer.h"

#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/bpe_learner.h"
#include "tests/base/refusal.h"
#include "tests/support/process.h"
#include "tests/support/property.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

Tokenizer with_rules(const std::string& yaml, std::shared_ptr<const BpeCodes> codes = nullptr) {
  const WordRules rules =
      with_settings(WordRules{.joiner_annotate = true}, parse_yaml(yaml, "rules"));
  return Tokenizer({.words = WordSplitter(rules), .codes = std::move(codes)});
}

std::string round_trip(const Tokenizer& tokenizer, const std::string& text) {
  std::vector<std::string> tokens;
  for_each_part(tokenizer.tokenize(text), ' ',
                [&](std::string_view token) { tokens.emplace_back(token); });
  return tokenizer.detokenize(tokens);
}

// The expected tokens are pyonmttok's.
TEST(Tokenizer, SplitsAsOpenNmtDoes) {
  const std::string text = "it's 1.5 well-known, (a1)";
  EXPECT_EQ(with_rules("mode: conservative").tokenize(text), "it ￭'￭ s 1.5 well-known ￭, (￭ a1 ￭)");
  EXPECT_EQ(with_rules("mode: aggressive").tokenize(text),
            "it ￭'￭ s 1 ￭.￭ 5 well ￭-￭ known ￭, (￭ a ￭1 ￭)");
  EXPECT_EQ(with_rules("mode: aggressive").tokenize("a｟x y｠b a￭b"), "a ￭｟x％0020y｠￭ b a ￭■￭ b");
  EXPECT_EQ(with_rules("{mode: conservative, segment_case: 1}").tokenize("WiFi ABCdef"),
            "Wi￭ Fi ABC￭ def");
  EXPECT_EQ(with_rules("{mode: conservative, segment_alphabet: Han}").tokenize("ab中文"),
            "ab中￭ 文");
  EXPECT_EQ(
      with_rules("{mode: conservative, case_feature: 1, joiner_new: 1}").tokenize("WiFi A USA!"),
      "wifi￨M a￨C usa￨U ￭￨N !￨N");
}

TEST(Tokenizer, DetokenizingReturnsTheText) {
  const auto codes =
      std::make_shared<BpeCodes>(std::vector<std::string>{"a b", "ab </w>", "1 2"}, "codes");
  const std::vector<std::string> parts = {"ab", "Ab ",    " AB ",   "é",  "12",     ".",  ",",
                                          "-",  "_",      "'",      " ",  " ",      "中", "ー",
                                          "😀", "\u0301", "\u200D", "：", "｟a B｠"};
  expect_property([&] {
    std::string text;
    for (const std::string& part :
         *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts)))
      text += part;
    for (const char* mode : {"space", "conservative", "aggressive"})
      for (const char* more : {"joiner_new: 0", "joiner_new: 1", "joiner: '@@'",
                               "segment_alphabet_change: 1", "segment_case: 1, case_feature: 1"}) {
        if (mode == std::string("space") && std::string(more).ends_with("feature: 1"))
          continue;  // Mixed case is lossy.
        const std::string rules = fmt::format("{{mode: {}, no_substitution: 1, {}}}", mode, more);
        RC_ASSERT(round_trip(with_rules(rules), text) == normalized(text));
        RC_ASSERT(round_trip(with_rules(rules, codes), text) == normalized(text));
      }
  });
}

TEST(Tokenizer, EveryPieceCarriesItsWordsFeatures) {
  Tokenizer::Parts parts = with_rules("mode: aggressive").parts();
  parts.given_features = 2;
  EXPECT_EQ(Tokenizer(parts).tokenize("it's￨A￨1 ok￨B￨2"), "it￨A￨1 ￭'￭￨A￨1 s￨A￨1 ok￨B￨2");
  EXPECT_EQ(round_trip(Tokenizer(parts), "it's￨A￨1 ok￨B￨2"), "it's￨A￨1 ok￨B￨2");
}

TEST(BpeCodes, EachVersionMarksTheWordsEndInItsOwnWay) {
  const auto split = [](const std::vector<std::string>& lines) {
    return BpeCodes(lines, "codes").split("Abab");
  };
  EXPECT_THAT(split({"a b"}), ElementsAre("A", "b", "ab"));
  EXPECT_THAT(split({"#version: 0.2", "a b"}), ElementsAre("A", "b", "a", "b"));
  EXPECT_THAT(split({"v3;true;false;true;<w>;</w>", "<w> a", "<w>a b"}),
              ElementsAre("Ab", "a", "b"));
  EXPECT_THAT([&] { split({"a b", "one two three"}); }, IsRefusedWith("codes:2:"));
}

TEST(BpeCodes, LearningTakesTheCommonestPairAndNoneThatOccursOnce) {
  EXPECT_EQ(learn_bpe({{"low", 2}, {"lot", 1}}, 10, {.fuses_end = true}),
            "#version: 0.2\nl o\nlo w</w>\n");
}

TEST(BpeCodes, AreLearnedAndAppliedAsSubwordNmtDoes) {
  const std::string data = shared_data_path("formats/bpe");
  if (data.empty()) GTEST_SKIP() << "../shared/data is absent";
  const ScratchFolder folder;
  const Outcome outcome =
      run(folder,
          fmt::format("onmt-tokenize -save_bpe codes -size 1000 < '{0}/corpus.en' && onmt-tokenize "
                      "-mode space -bpe_model codes -joiner_annotate -joiner @@ < '{0}/corpus.en'",
                      data));
  EXPECT_TRUE(folder.read("codes") == read_file(data + "/bpe.ref"));
  EXPECT_EQ(lines_of(outcome.out), read_lines(data + "/corpus.bpe.ref.en"));
}

}  // namespace
}  // namespace onmt::testing
