#include "onmt/documents/document.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/format_string.h"
#include "tests/documents/document_fixture.h"

namespace onmt::testing {
namespace {

TEST_F(DocumentTest, FillsOnlyTheEmptyEntriesOfPo) {
  expect_edits(R"(# Title
msgid ""
msgstr "Content-Type: text/plain; charset=«CHARSET|UTF-8»\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n<5 ? 1 : 2;\nX-Source-Language: en_GB\n"

#: a.c:1
«|#, fuzzy
»#| msgid "old"
msgid "  \"a\"\n"
"b"
msgstr ""«|
"ü  \"a\"\n"
"b"»

#,«| fuzzy,» c-format
msgid "%d cat"
msgid_plural "%d cats"
msgstr[0] "«|ü%d cat»"
msgstr[1] "«|ü%d cats"
msgstr[2] "ü%d cats»"

#, fuzzy
msgid "unsure"
msgstr ""

msgid   "done"
msgstr "fer"
   "tig"

#~ msgid "gone"
#~ msgstr "")");
  EXPECT_EQ(filled_, 2);
  EXPECT_EQ(untouched_, 2);
  EXPECT_EQ(language_, "en_GB");
}

TEST_F(DocumentTest, FillsOnlyTheOpenTargetsOfXliff1) {
  const char* review = R"( state="needs-review-translation" state-qualifier="mt-suggestion")";
  expect_edits(replaced(R"(<?xml version="1.0"?>
<xliff version="1.2"><file source-language="en"><body>
  <trans-unit id="1">
    <source xml:lang="en">A &amp; <g id='1'>b</g><ph>&lt;br></ph></source>«|
    <target@>üA &amp; <g id='1'>b</g><ph>&lt;br></ph></target>»
    <alt-trans><source>c</source><target/></alt-trans>
  </trans-unit>
  <trans-unit><source>d</source>«<target/>|<target@>üd</target>»</trans-unit>
  <trans-unit><source>e</source><target« state='new'>|@>ü»e</target></trans-unit>
  <trans-unit><source>f</source><target state="new">mine</target></trans-unit>
  <group translate="no"><trans-unit><source>g</source></trans-unit></group>
  <trans-unit><source>H. I.</source>
    <seg-source><mrk mtype="seg" mid="1">H.</mrk> <mrk mtype="seg" mid="2">I.</mrk></seg-source>
    <target«|@»><mrk mtype="seg" mid="1">J.</mrk> <mrk mtype="seg" mid="2"«/>|>üI.</mrk>»</target>
  </trans-unit>
  <trans-unit><source>K</source><seg-source><mrk mtype="seg">K</mrk></seg-source>«|<target@><mrk mtype="seg">üK</mrk></target>»</trans-unit>
</body></file></xliff>)",
                        "@", review));
  EXPECT_EQ(filled_, 5);
  EXPECT_EQ(untouched_, 2);
  EXPECT_EQ(language_, "en");
}

TEST_F(DocumentTest, MarksTheSegmentsOfXliff2) {
  expect_edits(R"(<x:xliff xmlns:x="urn:x" version="2.0" srcLang="fr" trgLang="de"><x:file><x:unit>
<x:segment«| state="translated" subState="onmt:needs-review"»><x:source><x:sc id="1"/>a<x:ec startRef="1"/></x:source>«|<x:target>ü<x:sc id="1"/>a<x:ec startRef="1"/></x:target>»</x:segment>
</x:unit><x:unit translate="no"><x:segment><x:source>b</x:source></x:segment></x:unit></x:file></x:xliff>)");
  EXPECT_EQ(language_, "fr");
}

TEST_F(DocumentTest, WritesWellFormedXmlWhateverTheTranslation) {
  translate_ = [](const auto&) { return "</onmt_0>\x01<&<onmt_0>"; };
  EXPECT_THAT(filled("<xliff><trans-unit><source><g>a</g><x/></source></trans-unit></xliff>"),
              ::testing::HasSubstr("\"><g>&lt;&amp;</g><x/></target>"));
}

TEST_F(DocumentTest, DeclaresTheEncodingThatItWrites) {
  EXPECT_EQ(filled("<?xml version='1.0' encoding='ISO-8859-1'?><xliff>\xE9</xliff>"),
            "<?xml version='1.0' encoding='UTF-8'?><xliff>é</xliff>");
  std::string wide = "\xFF\xFE";
  for (const char c : std::string_view("msgid \"a\"\rmsgstr \"\"\r")) wide += {c, '\0'};
  EXPECT_EQ(filled(wide), "#, fuzzy\rmsgid \"a\"\rmsgstr \"üa\"\r");
}

TEST_F(DocumentTest, PluralFormsAreEvaluated) {
  const auto forms = [&](const std::string& rule, const std::string& singular) {
    const std::string po =
        filled("msgid \"\"\nmsgstr \"Plural-Forms: " + rule + "\\n\"\n\nmsgid \"" + singular +
               "\"\nmsgid_plural \"%d b\"\nmsgstr[0] \"\"\n");
    return replaced(po.substr(po.find("msgstr[0]")), "msgstr", "");
  };
  const std::string russian =
      "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) "
      "? 1 : 2;";
  EXPECT_EQ(forms("nplurals=3; plural=(n==1) ? 1 : (n>=2 && n<=4) ? 2 : 0;", "a"),
            "[0] \"ü%d b\"\n[1] \"üa\"\n[2] \"ü%d b\"\n");
  EXPECT_EQ(forms(russian, "a"), "[0] \"ü%d b\"\n[1] \"ü%d b\"\n[2] \"ü%d b\"\n");
  EXPECT_EQ(forms(russian, "%d a"), "[0] \"ü%d a\"\n[1] \"ü%d b\"\n[2] \"ü%d b\"\n");
  EXPECT_EQ(forms("nplurals=1; plural=0;", "a"), "[0] \"ü%d b\"\n");
  EXPECT_THROW(forms("nplurals=2; plural=n+;", "a"), InputError);
}

TEST_F(DocumentTest, DirectivesAreHiddenAndKeepTheirOrder) {
  translate_ = [](const auto&) { return "{onmt_1} 5% {onmt_0}"; };
  for (const std::string directive :
       {"%zu", "%'d", "%*d", "%m", "% d", "%hhn", "%<PRId64>", "%-5.2Lf"}) {
    EXPECT_THAT(filled("#, c-format\nmsgid \"a " + directive + " b %s 1%%\"\nmsgstr \"\"\n"),
                ::testing::EndsWith("msgstr \"" + directive + " 5%% %s\"\n"));
    EXPECT_EQ(texts_[0], "a {onmt_0} b {onmt_1} 1%");
  }
  EXPECT_THAT(filled("#, c-format\nmsgid \"a %2$*1$d b %3$s\"\nmsgstr \"\"\n"),
              ::testing::EndsWith("\"%3$s 5%% %2$*1$d\"\n"));
  EXPECT_THAT(filled("#, python-brace-format\nmsgid \"a {n:>{w}} b {{\"\nmsgstr \"\"\n"),
              ::testing::EndsWith("\"{{ 5% {n:>{w}}\"\n"));
  EXPECT_THAT(filled("#, qt-format\nmsgid \"%L2km %n\"\nmsgstr \"\"\n"),
              ::testing::EndsWith("\"%n 5% %L2\"\n"));
}

TEST_F(DocumentTest, EachLanguageHasItsOwnDirectives) {
  for (const auto& [language, directive] : {std::pair<std::string, std::string>{"java", "'{0}'"},
                                            {"java-printf", "%<tm"},
                                            {"java-printf", "%3$(d"},
                                            {"php", "%'*10s"},
                                            {"gcc-internal", "%q+#T"},
                                            {"lisp", "~/a:b/"},
                                            {"python", "%(a(b))s"},
                                            {"perl", "%vd"}}) {
    filled(fmt::format("#, {}-format\nmsgid \"a {} b\"\nmsgstr \"\"\n", language, directive));
    EXPECT_EQ(texts_[0], "a {onmt_0} b") << directive;
  }
}

TEST(FormatString, AStoredTranslationNeedsTheSameDirectives) {
  const FormatString message("%d of %s, 5%%", "c-format");
  EXPECT_TRUE(message.admits("%2$s: %1$d", false));
  EXPECT_TRUE(message.admits("one of %s", true));
  for (const char* wrong : {"one of %s", "%d of %s, 5%", "%d of %s, 5% Hunde"})
    EXPECT_FALSE(message.admits(wrong, false)) << wrong;
}

TEST_F(DocumentTest, XliffRangesAndLanguagesReachAcrossItsParts) {
  filled(
      R"(<xliff version="2.0" trgLang="de"><file><unit><segment><source>a <sm id="m" translate="no"/>b</source></segment>
<segment><source>c</source></segment><segment><source>d<em startRef="m"/> e</source></segment></unit></file></xliff>)");
  EXPECT_THAT(texts_, ::testing::ElementsAre("a {onmt_0}", "{onmt_0}", "{onmt_0} e"));
  target_language_ = "de";
  const std::string unit = "<trans-unit><source>a</source></trans-unit></file>";
  EXPECT_THAT(filled("<xliff><file>" + unit + "<file target-language='fr'>" + unit + "</xliff>"),
              ::testing::HasSubstr("<file target-language=\"de\">"));
  EXPECT_EQ(untouched_, 1);
}

TEST_F(DocumentTest, OneAcceleratorSurvives) {
  const auto label = [&](const std::string& source, const std::string& target) {
    translate_ = [&](const auto&) { return target; };
    const std::string po = filled("msgid \"" + source + "\"\nmsgstr \"\"\n");
    return texts_[0] + "|" + po.substr(po.find("msgstr") + 8, po.size() - po.find("msgstr") - 10);
  };
  EXPECT_EQ(label("_Save", "Alles speichern"), "Save|Alles _speichern");
  EXPECT_EQ(label("E&xit", "Ende & aus"), "Exit|&Ende && aus");
  EXPECT_EQ(label("~File:", "ファイル:"), "File:|ファイル(~F):");
  EXPECT_EQ(label("Save && &Quit", "Sichern & Ende"), "Save & Quit|&Sichern && Ende");
  EXPECT_EQ(label("R&D", "FuE"), "R&D|FuE");
  EXPECT_EQ(label("Bad max_size", "x"), "Bad max_size|x");
}

TEST_F(DocumentTest, PoReusesItsOwnTranslationsAndFlagsFailures) {
  expect_edits(R"(«|#, fuzzy
»msgctxt "menu"
msgid "Open"
msgstr "«|Öffnen»"

domain "help"
msgctxt "shop"
msgid "Open"
msgstr "Offen"

msgctxt "menu"
msgid "Open"
msgstr "Öffnen"

«|# onmt: failed checks: number
#, fuzzy
»msgid "lost"
msgstr "«|ülost»"
)");
}

TEST_F(DocumentTest, XliffReusesItsOwnTranslationsAndFlagsFailures) {
  target_language_ = "de";
  expect_edits(R"(<xliff version="1.2"><file«| target-language="de"»>
<trans-unit><source>a</source>«|<target state="needs-review-translation" state-qualifier="leveraged-tm">b</target>»</trans-unit>
<trans-unit><source>a</source><target>b</target></trans-unit>
<trans-unit><source>lost</source>«|<target state="needs-review-translation" state-qualifier="mt-suggestion">ülost</target><note from="onmt">Failed checks: number</note>»</trans-unit>
</file></xliff>)");
  expect_edits(
      R"(<xliff version="2.0"«| trgLang="de"»><segment«| state="translated" subState="onmt:failed-checks"»><source>lost</source><target>«|ü»lost</target></segment></xliff>)");
}

TEST_F(DocumentTest, XliffCodesAreContentOrFormattingAndMayKeepTheirOrder) {
  filled(
      R"(<xliff><segment><source>a <x id="1"/> <ph type="fmt"/><sm id="m" translate="no"/>b<em startRef="m"/></source></segment></xliff>)");
  EXPECT_EQ(texts_[0], "a {onmt_0} <onmt_1/>{onmt_2}");
  translate_ = [](const auto&) { return "<onmt_2>y</onmt_2><onmt_0>x</onmt_0>"; };
  const std::string unit =
      R"(<xliff><segment><source><pc id="1"@>a</pc><pc id="2"@>b</pc></source></segment></xliff>)";
  EXPECT_THAT(filled(replaced(unit, "@", "")), ::testing::HasSubstr(R"(<target><pc id="2">y)"));
  EXPECT_THAT(filled(replaced(unit, "@", " canReorder='no'")),
              ::testing::HasSubstr(R"(<target><pc id="1")"));
}

TEST_F(DocumentTest, NamesTheLineOfAFault) {
  for (const char* input : {"msgid \"a\"\nmsgstr \"b\n", "<xliff>\n<a></xliff>"})
    EXPECT_THAT([&] { filled(input); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("in:2: ")));
}

TEST_F(DocumentTest, ATranslationMemoryIsNotTakenForLinesOfText) {
  EXPECT_THAT([&] { filled("<?xml version=\"1.0\"?>\n<tmx version=\"1.4\">\n</tmx>\n"); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("onmt-preprocess -train")));
}

TEST_F(DocumentTest, DoesNotWaitForASecondLineOfText) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const FileDescriptor reading(ends[0]);
  const FileDescriptor writing(ends[1]);
  ASSERT_EQ(write(writing.get(), "# hi\n", 5), 5);
  Document document = open_document(fmt::format("/proc/self/fd/{}", reading.get()));
  EXPECT_EQ(document.format, nullptr);
  std::string line;
  document.lines().next(line);
  EXPECT_EQ(line, "# hi");
}

}  // namespace
}  // namespace onmt::testing
