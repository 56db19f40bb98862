#include "onmt/documents/passage.h"

#include <gmock/gmock.h>

#include <numeric>

#include "onmt/base/error.h"
#include "onmt/base/random.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Texts = std::vector<std::string>;

PassageOptions protecting_all(std::string language = "") {
  return {.splits_sentences = true,
          .language = std::move(language),
          .protect = {true, true, true},
          .stand_ins = [] {
            static const Texts numbers = {"71", "83"};
            return std::span(numbers);
          }};
}

Texts sentences_of(std::string_view text, const PassageOptions& options = protecting_all()) {
  const Passage passage(text, options);
  Texts texts;
  for (const Sentence& sentence : passage.sentences()) texts.push_back(sentence.text);
  return texts;
}

// A final full stop is a word too.
std::vector<TextSpan> spaced_words(std::string_view text) {
  std::vector<TextSpan> words;
  const bool has_stop = text.ends_with('.');
  for_each_part(text.substr(0, text.size() - (has_stop ? 1 : 0)), ' ', [&](std::string_view word) {
    const std::size_t begin = word.data() - text.data();
    words.push_back({begin, begin + word.size()});
  });
  if (has_stop) words.push_back({text.size() - 1, text.size()});
  return words;
}

// `origins` has the source word of each target word.
AlignedText aligned_by(const Sentence& source, const std::string& text,
                       std::vector<Index> origins) {
  AlignedText result{text, {}, spaced_words(source.text), spaced_words(text)};
  for (const Term& term : source.terms) {
    std::size_t at = text.find(term.target);
    while (std::ranges::count(result.terms, at, &TextSpan::begin) > 0)
      at = text.find(term.target, at + 1);
    result.terms.push_back({at, at + term.target.size()});
  }
  origins.resize(result.target_words.size());
  for (const Index origin : origins)
    for (Index s = 0; s < std::ssize(result.source_words); ++s)
      result.weights.push_back(s == origin ? 1 : 0);
  return result;
}

std::string joined(std::string_view source, const std::string& target,
                   const std::vector<Index>& origins = {}) {
  const Passage passage(source, protecting_all());
  return passage.join(std::array{aligned_by(passage.sentences().at(0), target, origins)});
}

std::string copied_through(std::string_view text, const PassageOptions& options) {
  const Passage passage(text, options);
  std::vector<AlignedText> copies;
  for (const Sentence& sentence : passage.sentences()) {
    copies.push_back({sentence.text});
    for (const Term& term : sentence.terms) copies.back().terms.push_back(term.source);
    if (!sentence.needs_alignment) continue;
    std::vector<Index> origins(spaced_words(sentence.text).size());
    std::iota(origins.begin(), origins.end(), 0);
    copies.back() = aligned_by(sentence, sentence.text, origins);
  }
  return passage.join(copies);
}

Texts targets_in(const Glossary& glossary, std::string_view text) {
  Texts found;
  for (const Term& term : glossary.find(text))
    found.push_back(fmt::format("{}={}", term.source.of(text), term.target));
  return found;
}

TEST(Glossary, MatchesWholeWordsLongestFirst) {
  const Glossary glossary(std::vector<Glossary::Pair>{{"new york", "a"},
                                                      {"york city hall", "b"},
                                                      {"cat", "c"},
                                                      {"US", "d"},
                                                      {"Cat", "e"},
                                                      {"猫", "f"}});
  EXPECT_THAT(targets_in(glossary, "new york city hall, New York"),
              ElementsAre("york city hall=b", "New York=a"));
  EXPECT_THAT(targets_in(glossary, "cats cat Cat bobcat us US 黒猫だ"),
              ElementsAre("cat=c", "Cat=e", "US=d", "猫=f"));
}

TEST(Glossary, ATargetMayTakeAnEndingOrStartACompound) {
  EXPECT_TRUE(stands_as_term("Chinas", {0, 5}));
  EXPECT_TRUE(stands_as_term("Handelskrieg", {0, 6}));
  EXPECT_FALSE(stands_as_term("Tagen", {0, 3}));
  EXPECT_FALSE(stands_as_term("Bandbreite", {0, 4}));
  EXPECT_FALSE(stands_as_term("Indochina", {4, 9}));
}

TEST(Glossary, ReadsWhatSpreadsheetsSave) {
  const ScratchFolder folder;
  const Glossary glossary(folder.write(
      "terms",
      "English\tDeutsch\r\n\t\r\n# Screens\r\n\"5\"\" disk\"\t\"a, b\"\t\r\nx\ty\r\nx\tz\r\n"));
  EXPECT_THAT(targets_in(glossary, "English 5\" disk x"), ElementsAre("5\" disk=a, b", "x=y"));
  EXPECT_THROW(Glossary(folder.write("swapped", "target\tsource\na\tb\n")), InputError);
  for (const auto& [line, cause] :
       {std::pair("c,d", ":2: the line has no tab"), std::pair("c\t", ":2: column 2 is empty")}) {
    const std::string path = folder.write("bad", std::string("a\tb\n") + line);
    EXPECT_THAT([&] { return Glossary(path); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

TEST(Passage, SplitsSentencesButNotAbbreviations) {
  EXPECT_THAT(sentences_of("Dr. Li kam z. B. am 3. Mai. Gut!  Ja", protecting_all("de")),
              ElementsAre("Dr. Li kam z. B. am 3. Mai.", "Gut!", "Ja"));
  EXPECT_THAT(sentences_of("It is 3. See http://a.b/?X.Y. \"Go!\" he said.", protecting_all("en")),
              ElementsAre("It is 3.", "See 71.", "\"Go!\" he said."));
  EXPECT_THAT(sentences_of("<li>One</li><li>%s: {x}</li>Two\nlines\nThree"),
              ElementsAre("One", "Two lines", "Three"));
}

TEST(Passage, SpacesSentencesAsTheTargetScriptDoes) {
  const auto two = [](std::string_view text, const char* first, const char* second) {
    return Passage(text, protecting_all()).join(std::array<AlignedText, 2>{{{first}, {second}}});
  };
  EXPECT_EQ(two("<b>好。</b>是。", "Good.", "Yes."), "<b>Good.</b> Yes.");
  EXPECT_EQ(two(" Good. Yes.\n", "好。", "是。"), " 好。是。\n");
}

TEST(Passage, KnowsPlaceholdersAndAddresses) {
  for (const std::string span :
       {"{name}", "{0}", "{{ x }}", "${x}", "$VAR$", "%s", "%1$d", "%(name)s", "%1", "%@",
        "%5.2lf%%", "%d:%02d", "%PRODUCTNAME", "{n, number}", "a.b@c-d.org",
        "https://a.org/x_(y)?a=1&amp;b", "www.a.org", "<code>a <b> c</code>"}) {
    const Passage passage("Use (or " + span + ").", protecting_all());
    EXPECT_EQ(passage.sentences().at(0).text, "Use (or 71).") << span;
    EXPECT_EQ(passage.sentences().at(0).terms.at(0).original, span);
  }
  const char* prose = "50% sure, 5%ige, $5, {two words}, a < b > c, R&D, @home";
  EXPECT_THAT(sentences_of(prose), ElementsAre(prose));
}

TEST(Passage, SwapsEachOriginalInOnce) {
  EXPECT_EQ(joined("{a} likes {b}", "83 gefällt 71 83 sehr"), "{b} gefällt {a} sehr");
  EXPECT_EQ(joined("%s has %d", "83 hat 71"), "%s hat %d");
  EXPECT_EQ(joined("71 of {n}", "71 von 83"), "71 von {n}");
  EXPECT_EQ(joined("%dpx wide", "71 px breit"), "%dpx breit");
  EXPECT_EQ(joined("%s to <a href='%s'>me</a>", "mir an 71", {2, 1, 0}),
            "%smir<a href='%s'> an </a>");
}

TEST(Passage, PutsTagsAroundTheAlignedWords) {
  EXPECT_EQ(joined("The <b>red</b> <i>car</i>.", "La voiture rouge.", {0, 2, 1, 3}),
            "La <i>voiture</i> <b>rouge</b>.");
  EXPECT_EQ(
      joined("A <a>very <b>big</b> dog</a> ran", "Un chien très grand courait", {0, 3, 1, 2, 4}),
      "Un <a>chien très <b>grand</b></a> courait");
  EXPECT_EQ(joined("Ask <b>Maria</b> now.", "Frag jetzt Maria.", {0, 2, 3, 3}),
            "Frag jetzt <b>Maria</b>.");
  EXPECT_EQ(joined("Drink H<sub>2</sub>O", "H2O trinken", {1, 0}), "H<sub>2</sub>O trinken");
  EXPECT_EQ(joined("<u>O</u>pen it", "Es öffnen", {1, 0}), "Es <u>öffnen</u>");
  EXPECT_EQ(joined("Press <img> now", "Bitte drück jetzt", {0, 0, 1}), "Bitte drück <img> jetzt");
}

TEST(Passage, KeepsHtmlEscaped) {
  EXPECT_EQ(joined("a &lt; caf&eacute;", "x < <y> & z"), "x &lt; &lt;y> &amp; z");
  EXPECT_THAT(sentences_of("Tom &amp; Zo&euml;&nbsp;don&#39;t"), ElementsAre("Tom & Zoë don't"));
}

TEST(Passage, LosesNothingBySplittingOrCutting) {
  PassageOptions options = protecting_all();
  options.fits = [](std::string_view text) { return text.size() <= 24; };
  for (const char* text :
       {"", " \n", "Donaudampfschifffahrtsgesellschaft",
        "<p>One <b>two. Three</b> four <img> five.</p>\r\n<script>a<b</script> <i>Six",
        "Alpha beta, gamma %s delta; zeta <a id=1>eta theta iota</a> kappa&nbsp;mu.",
        "一二三四五六七八九十，一二三四五六七八九十一二三。",
        "A wrapped\nline.\n\n\tNext <!-- c --> one"}) {
    EXPECT_EQ(copied_through(text, options), text);
    for (const std::string& sentence : sentences_of(text, options)) EXPECT_LE(sentence.size(), 24);
  }
}

struct MarkedUpSample {
  std::string text;
  Texts spans;
  std::vector<std::pair<std::string, std::string>> in_order;  // The first must precede the second.

  void grow(Random& random, int depth, const std::string& start = "", const std::string& end = "") {
    for (Index n = random.below(5); n >= 0; --n) {
      const std::size_t id = spans.size();
      const Index kind = random.below(depth < 3 ? 8 : 6);
      if (kind < 4) {
        text += std::array{"word ", "part", "end. Next ", " other, "}[kind];
        continue;
      }
      const std::string first = kind == 4   ? fmt::format("{{p{}}}", id)
                                : kind == 5 ? fmt::format("<e{}/>", id)
                                            : fmt::format("<t{}>", id);
      text += spans.emplace_back(first);
      if (kind > 5) {
        const std::string last = spans.emplace_back(fmt::format("</t{}>", id));
        grow(random, depth + 1, first, last);
        text += last;
        in_order.emplace_back(first, last);
      }
      if (depth == 0 || kind == 4) continue;
      in_order.emplace_back(start, first);
      in_order.emplace_back(spans[kind > 5 ? id + 1 : id], end);
    }
  }
};

AlignedText shuffled_translation(const Sentence& sentence, Random& random) {
  Texts words(random.below(6), "mot");
  for (const Term& term : sentence.terms)
    for (Index copies = random.below(2); copies >= 0; --copies)
      words.insert(words.begin() + random.below(std::ssize(words) + 1), term.target);
  std::string text;
  std::vector<Index> origins;
  for (const std::string& word : words) {
    text += (text.empty() ? "" : " ") + word;
    origins.push_back(random.below(std::ssize(spaced_words(sentence.text))));
  }
  return aligned_by(sentence, text, origins);
}

TEST(Passage, GivesEverySpanOnceAndNestedForAnyAlignment) {
  for (int seed = 0; seed < 500; ++seed) {
    Random random(seed);
    MarkedUpSample sample;
    sample.grow(random, 0);
    const Passage passage(sample.text, protecting_all());
    std::vector<AlignedText> translations;
    for (const Sentence& sentence : passage.sentences())
      translations.push_back(shuffled_translation(sentence, random));
    const std::string result = passage.join(translations);
    SCOPED_TRACE(sample.text + " -> " + result);
    for (const std::string& span : sample.spans)
      ASSERT_EQ(replaced(result, span, "").size() + span.size(), result.size()) << span;
    for (const auto& [first, second] : sample.in_order)
      ASSERT_LT(result.find(first), result.find(second)) << first << second;
    ASSERT_THAT(result, ::testing::Not(HasSubstr(" 71")));
  }
}

// The model knows ASCII, and the scripts that spell with joiners.
PassageOptions knowing_ascii() {
  PassageOptions options = protecting_all();
  options.knows = [](std::string_view c) {
    return c.size() == 1 || (c >= "\u0600" && c < "\u0A00");
  };
  return options;
}

TEST(Passage, TheModelIsSparedWhatItDoesNotKnow) {
  const PassageOptions options = knowing_ascii();
  EXPECT_THAT(sentences_of("😀 A man👍🏽 in Łódź pays €1,200.", options),
              ElementsAre("A man in 71 pays 83."));
  EXPECT_THAT(sentences_of("He is in Нижний Новгород or 東京.", options),
              ElementsAre("He is in 71 or 83."));
  EXPECT_THAT(sentences_of("A “wo\u00ADman’s” ca\u200Bt\u200D…", options),
              ElementsAre("A \"woman's\" cat..."));
  for (const char* spelled : {"می\u200Cخواهم", "क्\u200Dष"})
    EXPECT_THAT(sentences_of(spelled, options), ElementsAre(spelled));
  for (const char* text :
       {"😀 A man 👨\u200D👩 in Łódź pays €5.", "  \u00AD--- \t", "It is 100\u00A0m long."})
    EXPECT_EQ(copied_through(text, options), text);
  EXPECT_TRUE(Passage("Привет, мир!", options).copies_words());
}

TEST(Passage, ListMarksKeycapsAndCodeStayOutOfTheModelsText) {
  PassageOptions options = knowing_ascii();
  options.protect.add("placeholders");
  const std::string text =
      "- One 1\uFE0F\u20E3 dog | Run `make all`\n(a) See $t(a.b) or @:c.d for %,d.";
  EXPECT_THAT(sentences_of(text, options),
              ElementsAre("One dog", "Run 71", "See 71 or 83 for 71."));
  EXPECT_EQ(copied_through(text, options), text);
  EXPECT_THAT(sentences_of("<b>Home</b><b>Shop.<wbr>Go</b>", options),
              ElementsAre("Home", "Shop.", "Go"));
}

TEST(Passage, APlaceholderKeepsItsQuotesAndGetsNoOthers) {
  EXPECT_THAT(sentences_of("Open (“%s”) now."), ElementsAre("Open 71 now."));
  EXPECT_EQ(joined("Open '%s' now.", "Jetzt „71“ öffnen."), "Jetzt '%s' öffnen.");
  EXPECT_THAT(sentences_of("%s에게 줍니다."), ElementsAre("71에게 줍니다."));
}

TEST(Passage, SomePlaceholdersCountOnlyIfAskedFor) {
  EXPECT_THAT(sentences_of("Pay $1 to :name, %<a>s and %#@b@."),
              ElementsAre("Pay $1 to :name, 71 and 83."));
  PassageOptions options = protecting_all();
  options.protect.add("placeholders");
  EXPECT_THAT(sentences_of("Pay $1 or $1.50 to :name.", options),
              ElementsAre("Pay 71 or $1.50 to 83."));
}

TEST(Passage, TheBranchesOfAnIcuMessageAreSentences) {
  const char* message =
      "{n, plural, =0 {No 😀 dog} other {# dogs of {g, select, f {her {name}} other {him}}}}";
  EXPECT_THAT(sentences_of(message), ElementsAre("No 😀 dog", "5 dogs of", "her 71", "him"));
  EXPECT_EQ(copied_through(message, protecting_all()), message);
}

TEST(Passage, SentencesEndInEveryScript) {
  for (const auto& [first, second] : {std::pair{"He waits…", "She goes."},
                                      {"គ្រូទិញត្រី។", "ក្មេងលក់បាយ។"},
                                      {"ཤ་བཟས་སོང་།", "འབྲས་ཉོས་སོང་།"},
                                      {"เมื่อวานนี้ครูกินปลาที่ตลาด", "เมื่อวานนี้เด็กซื้อข้าวที่ตลาด"},
                                      {"Er trägt die Nummer 7.", "Die Frau wohnt im 2. Stock."}})
    EXPECT_THAT(sentences_of(std::string(first) + " " + second, protecting_all("de")),
                ElementsAre(first, second));
}

}  // namespace
}  // namespace onmt::testing
