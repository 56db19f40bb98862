#include "onmt/preprocess/corpus_reader.h"
#include "tests/base/refusal.h"
#include "tests/support/files.h"
#include "tests/support/property.h"

namespace onmt::testing {
namespace {

using Texts = std::vector<BySide<std::string>>;

Texts texts_at(const std::string& path, const std::string& yaml = "") {
  const Settings settings = parse_yaml(yaml, "options");
  const CorpusOptions options{with_settings(FormatOptions{}, settings),
                              with_settings(ReadOptions{}, settings)};
  CorpusLanguages languages(options.format.languages);
  CorpusReader reader({.whole = {path}}, options, languages);
  Texts texts;
  for (SentencePair pair; reader.next(pair);) texts.push_back(pair.text);
  return texts;
}

Texts texts_in(std::string_view bytes, const std::string& yaml = "") {
  return texts_at(ScratchFolder().write("f", bytes), yaml);
}

auto reading_of(const std::string& bytes, const std::string& yaml = "") {
  return [=] { texts_in(bytes, yaml); };
}

TEST(Tables, RawTsvKeepsItsQuotationMarksAndASpreadsheetsLosesThem) {
  EXPECT_EQ(texts_in("\"Hi,\" he said\t\"Hallo\"\tcredit\nb\ty\tcredit\n"),
            (Texts{{"\"Hi,\" he said", "\"Hallo\""}, {"b", "y"}}));
  EXPECT_EQ(texts_in("\"\"\"Hi\"\"\"\tHallo\nb\ty\n"), (Texts{{"\"Hi\"", "Hallo"}, {"b", "y"}}));
}

TEST(Tables, FindTheDelimiterAndTheHeader) {
  const Texts expected = {{"a, b", "x"}, {"c", "y"}};
  EXPECT_EQ(texts_in("English;German\r\na, b;x\r\nc;y\r\n"), expected);
  EXPECT_EQ(texts_in("My corpus,\n\n2026,v2\nSource,Target\n\"a, b\",x\nc,y\n"), expected);
  EXPECT_EQ(texts_in("sep=|\na, b|x\nc|y\n"), expected);
  EXPECT_EQ(texts_in("id,target,source\n1,x,\"a, b\"\n2,y,c\n"), expected);
  EXPECT_EQ(texts_in("id,Zwei,Eins\n1,x,\"a, b\"\n2,y,c\n", "columns: [eins, zwei]"), expected);
  EXPECT_EQ(texts_in("1\tx\ta, b\n2\ty\tc\n", "columns: 3,2"), expected);
}

TEST(Tables, AnyTextSurvivesQuoting) {
  const std::vector<std::string> parts = {"a", "é", ",", ";", "\"", "\n", " ", "\t"};
  expect_property([&] {
    Texts texts(3, {"w", "w"});
    std::string file;
    for (auto& pair : texts)
      for (const Side side : kSides) {
        for (const std::string& part :
             *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts)))
          pair[side] += part;
        file += '"';
        for (const char c : pair[side]) file.append(c == '"' ? 2 : 1, c);
        file += side == kSource ? "\"," : "\"\r\n";
      }
    RC_ASSERT(texts_in(file) == texts);
  });
}

TEST(Tables, RefuseWhatWouldBeMisread) {
  EXPECT_THAT(reading_of("a\tx\nb\ty\nc\td\tz\n"), IsRefusedWith("f:3:", "expected 2 fields"));
  EXPECT_EQ(texts_in("a\tx\nc\td\tz\nb\ty\n", "on_bad_line: skip").size(), 2);
  EXPECT_THAT(reading_of("a,x\n\"b,y\nc,z\n"), IsRefusedWith("f:2:", "quoted field"));
  EXPECT_THAT(reading_of("1\ta\tx\n2\tb\ty\n"), IsRefusedWith("-columns"));
  EXPECT_THAT(reading_of("a,b;x\n"), IsRefusedWith("-delimiter"));
  EXPECT_THAT(reading_of("One sentence.\nAnd, another.\n"), IsRefusedWith("-train_src"));
}

TEST(JsonLines, TakeUsualOrChosenKeys) {
  EXPECT_EQ(texts_in(R"({"id": "7", "translation": {"en": "a\n\u00e9", "de": "x"}})"),
            (Texts{{"a\né", "x"}}));
  EXPECT_EQ(texts_in(R"({"tgt": "x", "src": "a", "tags": ["t"]})"), (Texts{{"a", "x"}}));
  EXPECT_EQ(texts_in(R"({"p": "a", "q": "b", "r": "c"})", "columns: [r, p]"), (Texts{{"c", "a"}}));
  EXPECT_THAT(reading_of(R"({"p": "a", "q": "b", "r": "c"})"),
              IsRefusedWith("p, q, r", "-columns"));
  EXPECT_THAT(reading_of("{\"p\": \"a\", \"q\": \"b\"}\n{\"p\": \"a\"}"),
              IsRefusedWith("f:2:", "'q'"));
  EXPECT_THAT(reading_of("{\"p\": " + std::string(100'000, '[')), IsRefusedWith("f:1:", "32 deep"));
}

std::string tmx_of(const std::string& units, const std::string& encoding = "UTF-8") {
  return "<?xml version='1.0' encoding='" + encoding +
         "'?>\n<!DOCTYPE tmx SYSTEM 'tmx14.dtd'>\n<tmx><header srclang='en-US'/><body>" + units +
         "</body></tmx>";
}

TEST(Tmx, GoesByLanguageAndDropsInlineCodes) {
  const std::string unit =
      "<tu><tuv xml:lang='DE'><note>n</note><seg>x &amp; <hi>y</hi></seg></tuv>"
      "<tuv xml:lang='en'><seg><bpt>&lt;b></bpt>a<ept>&lt;/b></ept> b</seg></tuv></tu>";
  EXPECT_EQ(texts_in(tmx_of(unit)), (Texts{{"a b", "x & y"}}));
  EXPECT_EQ(texts_in(tmx_of(unit), "tgt_lang: en"), (Texts{{"x & y", "a b"}}));
  const std::string french =
      "<tu><tuv lang='en'><seg>c</seg></tuv><tuv lang='fr'><seg>\xE9</seg></tuv></tu>";
  EXPECT_EQ(texts_in(tmx_of(unit + french, "ISO-8859-1"), "tgt_lang: fr"), (Texts{{"c", "é"}}));
  EXPECT_THAT(reading_of(tmx_of(unit + french, "ISO-8859-1")),
              IsRefusedWith("de, en, fr", "-tgt_lang"));
}

TEST(Tmx, RefusesBrokenAndRunawayXml) {
  std::string nested;
  for (int i = 0; i < 300; ++i) nested += "<a>";
  EXPECT_THAT(reading_of(tmx_of("<tu>\nR&D</tu>")), IsRefusedWith("f:4:", "not well-formed"));
  EXPECT_THAT(reading_of(tmx_of("<tu>&nbsp;</tu>")), IsRefusedWith("'nbsp'"));
  EXPECT_THAT(reading_of(tmx_of(nested)), IsRefusedWith("256 deep"));
  EXPECT_THAT(reading_of("<!DOCTYPE tmx [<!ENTITY a 'aa'>]><tmx>&a;</tmx>"),
              IsRefusedWith("entities"));
}

TEST(Xliff, BothVersionsGiveOnlyRealTranslations) {
  EXPECT_EQ(
      texts_in(
          "<xliff version='1.2'><file><trans-unit><source>a <g>b</g></source><target>x</target>"
          "<alt-trans><target>guess</target></alt-trans></trans-unit>"
          "<trans-unit><source>c</source><target state='new'>c</target></trans-unit>"
          "<trans-unit><source>d</source></trans-unit></file></xliff>"),
      (Texts{{"a b", "x"}}));
  EXPECT_EQ(texts_in("<xliff version='2.0'><file><unit><m:match "
                     "xmlns:m='m'><source>s</source><target>t</target></m:match>"
                     "<segment><source>a<ph id='1'/></source><target><pc>x</pc></target></segment>"
                     "<ignorable><source> </source></ignorable></unit></file></xliff>"),
            (Texts{{"a", "x"}}));
}

TEST(Po, JoinsLinesAndKnowsPluralsFuzzyAndObsoleteEntries) {
  EXPECT_EQ(texts_in(R"(msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\n"

#, fuzzy
#~ msgid "old"
#~ msgstr "alt"
msgctxt "menu"
msgid "a "
"\"b\""
msgstr "\303\251\n"

#, c-format, fuzzy
msgid "c"
msgstr "guess"
msgid "file"
msgid_plural "files"
msgstr[0] "Datei"
msgstr[1] "Dateien")"),
            (Texts{{"a \"b\"", "é\n"}, {"file", "Datei"}, {"files", "Dateien"}}));
  const std::string broken = "msgid \"a\"\nmsgstr \"x\n\nmsgid \"b\"\nmsgstr \"y\"\n";
  EXPECT_THAT(reading_of(broken), IsRefusedWith("f:2:"));
  EXPECT_EQ(texts_in(broken, "on_bad_line: skip"), (Texts{{"b", "y"}}));
}

TEST(CorpusFormats, ReadRealFilesWhole) {
  const std::string folder = shared_data_path("formats");
  if (folder.empty()) GTEST_SKIP() << "../shared/data is absent";
  EXPECT_EQ(texts_at(folder + "/tico19.en-fr.tmx.gz").size(), 3071);
  EXPECT_EQ(texts_at(folder + "/tatoeba.en-zh.tsv.gz").size(), 26388);
  EXPECT_EQ(texts_at(folder + "/mozillavpn.de.xliff").size(), 556);
}

TEST(Tables, DoNotTakeLabelsForText) {
  for (const char* file :
       {"1.24\tOpen it\tAuf\n1.06\tShut it\tZu\n", "http://a/x\thttp://b/y\tOpen\tAuf\n",
        "Key,English (US),German (DE)\nmenu.open,Open,Auf\n", "id,text\ns1,Hello\n",
        "{\"id\": \"s1\", \"text\": \"Hello\"}\n"})
    EXPECT_THROW(texts_in(file), InputError) << file;
  const Texts expected = {{"a", "x"}, {"c", "y"}};
  EXPECT_EQ(texts_in("id,en\na,x\nc,y\n"), expected);
  EXPECT_EQ(texts_in("Source text,Target text\na,x\nSource text,Target text\nc,y\n"), expected);
  EXPECT_EQ(texts_in("a\tx\t\nc\ty\nSource\tSource\t\n"),
            (Texts{{"a", "x"}, {"c", "y"}, {"Source", "Source"}}));
}

TEST(Tables, SkipNoLinesThatTheyCannotCount) {
  for (const char* file :
       {"en,de\nx,y\nz,w\n\"open,Hallo\na,b\n", "en,de\nx,y\n\"a\xFF\nb,c\nd\",e\nf,g\n"})
    EXPECT_THROW(texts_in(file, "on_bad_line: skip"), InputError) << file;
}

TEST(CorpusFormats, RefuseFilesThatGoInOppositeDirections) {
  const ScratchFolder folder;
  const CorpusOptions options;
  CorpusLanguages languages({});
  CorpusReader reader(
      {.whole = {folder.write("a", "en,de\nhouse,Haus\n"), folder.write("b", "de,en\nHund,dog\n")}},
      options, languages);
  SentencePair pair;
  EXPECT_TRUE(reader.next(pair));
  EXPECT_THROW(reader.next(pair), InputError);
}

TEST(Xliff, LeavesOutWhatNobodyTranslated) {
  EXPECT_EQ(
      texts_in(
          "<xliff><file><group "
          "translate='no'><trans-unit><source>a</source><target>a</target></trans-unit></group>"
          "<unit><segment state='initial'><source>b</source><target>b</target></segment></unit>"
          "<trans-unit><source>c. d.</source><target><mrk mtype='seg'>x.</mrk><mrk "
          "mtype='seg'/></target></trans-unit>"
          "<trans-unit><source>e<ph>&lt;br/&gt;</ph>f</source><target><mrk "
          "mtype='x-sdl-deleted'>old</mrk>y"
          "<ph subType='xlf:lb'/>z</target></trans-unit></file></xliff>"),
      (Texts{{"e f", "y z"}}));
}

TEST(Po, PairsTheSingularWithTheFormForOne) {
  EXPECT_EQ(
      texts_in(
          "msgid \"\"\nmsgstr \"Plural-Forms: nplurals=6; plural=n==0 ? 0 : n==1 ? 1 : 2;\"\n\n"
          "msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[0] \"none\"\nmsgstr[1] \"one\"\n\nmsgid "
          "\"c\"\nmsgstr \"x\"\n"),
      (Texts{{"a", "one"}, {"c", "x"}}));
}

}  // namespace
}  // namespace onmt::testing
