#include "onmt/documents/document.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/output_file.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

class DocumentTest : public ::testing::Test {
 protected:
  std::string filled(std::string_view bytes) {
    OutputFile output(folder_.path("out"));
    Document document = open_document(folder_.write("in", bytes));
    language_ = document.source_language;
    counts_ = translate_document(
        std::move(document), [&](std::string_view bytes) { output.write(bytes); },
        [&](std::span<const std::string> texts) {
          batches_.push_back(texts.size());
          std::vector<std::string> translations;
          for (const std::string& text : texts) translations.push_back(translate_(text));
          return translations;
        });
    output.commit();
    return folder_.read("out");
  }

  // In `sample`, «a|b» stands for a in the input, and b in the output.
  void expect_edits(std::string_view sample) {
    std::string input;
    std::string expected;
    for (std::size_t at = 0; (at = sample.find("«")) != std::string_view::npos;) {
      const std::size_t bar = sample.find('|', at);
      const std::size_t end = sample.find("»", bar);
      input.append(sample.substr(0, at)).append(sample.substr(at + 2, bar - at - 2));
      expected.append(sample.substr(0, at)).append(sample.substr(bar + 1, end - bar - 1));
      sample.remove_prefix(end + 2);
    }
    input += sample;
    expected += sample;
    EXPECT_EQ(filled(expected), expected);
    EXPECT_EQ(filled("\uFEFF" + replaced(input, "\n", "\r\n")),
              "\uFEFF" + replaced(expected, "\n", "\r\n"));
    EXPECT_EQ(filled(input), expected);
  }

  ScratchFolder folder_;
  std::function<std::string(const std::string&)> translate_ = [](const auto& text) {
    return "ü" + text;
  };
  DocumentCounts counts_;
  std::string language_;
  std::vector<std::size_t> batches_;
};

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
  EXPECT_EQ(counts_.translated, 2);
  EXPECT_EQ(counts_.untouched, 2);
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
  EXPECT_EQ(counts_.translated, 5);
  EXPECT_EQ(counts_.untouched, 2);
  EXPECT_EQ(language_, "en");
}

TEST_F(DocumentTest, MarksTheSegmentsOfXliff2) {
  expect_edits(R"(<x:xliff xmlns:x="urn:x" version="2.0" srcLang="fr" trgLang="de"><x:file><x:unit>
<x:segment«| state="translated" subState="onmt:needs-review"»><x:source><x:sc id="1"/>a<x:ec startRef="1"/></x:source>«|<x:target>ü<x:sc id="1"/>a<x:ec startRef="1"/></x:target>»</x:segment>
</x:unit><x:unit translate="no"><x:segment><x:source>b</x:source></x:segment></x:unit></x:file></x:xliff>)");
  EXPECT_EQ(language_, "fr");
}

TEST_F(DocumentTest, WritesWellFormedXmlWhateverTheTranslation) {
  translate_ = [](const auto&) { return "</xlf:0>\x01<&<xlf:0>"; };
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

TEST_F(DocumentTest, TranslatesInBatches) {
  std::string input;
  for (int i = 0; i < 2500; ++i) input += "msgid \"a\"\nmsgstr \"\"\n";
  EXPECT_EQ(filled(input), replaced(replaced(input, "\"\"", "\"üa\""), "msgid", "#, fuzzy\nmsgid"));
  EXPECT_THAT(batches_, ::testing::ElementsAre(2000, 500));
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
