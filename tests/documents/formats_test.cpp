// Every format but the catalogues. The stand-in for a model writes each "dog" as "Hund".
#include "onmt/documents/zip_archive.h"
#include "tests/documents/document_fixture.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

class DocumentFormats : public DocumentTest {
 protected:
  void name(std::string file, const std::string& word = "Hund") {
    name_ = std::move(file);
    translate_ = [word](const std::string& text) { return replaced(text, "dog", word); };
  }
};

TEST_F(DocumentFormats, HtmlKeepsAllButItsTexts) {
  name("a.HTML");
  target_language_ = "de";
  expect_edits(
      R"(<!DOCTYPE html><html lang=«en|"de"»><head><title>«dog|Hund»</title><style>dog {}</style>
<script>if (dog < 1) dog()</script></head>
<body><!-- dog -->
<p class=dog>
  A «dog
  and|Hund and» <a
  href="/dog" title=«'dog'|"Hund"»>«dog|Hund» &amp; <code>dog</code></a><span translate=no>dog</span></x>.
<p><img src="dog.png" alt="«dog|Hund»"><pre>
dog  dog</pre><div class="a notranslate">dog <p translate="yes">«dog|Hund»</p></div>
<table>«dog|Hund»<tr><td><b><i>«dog|Hund»</b></i></table>
)");
}

TEST_F(DocumentFormats, HtmlPartsLinksAndEscapes) {
  name("a.html", "<\"&");
  EXPECT_EQ(filled("<a title=dog>dog</a> <a>b</a>"),
            "<a title=\"&lt;&quot;&amp;\">&lt;\"&amp;</a> <a>b</a>");
  EXPECT_THAT(texts_, ElementsAre("dog", "<onmt_0>dog</onmt_0> <onmt_break2/><onmt_3>b</onmt_3>"));
  EXPECT_EQ(filled("<meta charset=latin1><p>caf\xE9"), "<meta charset=UTF-8><p>café");
  expect_refusal(replaced(std::string(3000, 'x'), "x", "<div>"), "elements are open");
  expect_refusal("<p" + replaced(std::string(20000, 'x'), "x", " a") + ">",
                 "thousands of attributes");
}

TEST_F(DocumentFormats, MarkdownKeepsItsBlocksLinksAndCode) {
  name("a.md");
  expect_edits(R"(---
title: dog
---
# «dog|Hund» #

* *«dog|Hund»* and **[«dog|Hund»](a/dog_(1).md "dog")** `` dog` `` <https://dog.org>
  1. ![«dog|Hund»](dog.png) [«dog|Hund][dog»] «dog|Hund»[^dog] 2 \* 3

> A «dog
> and|Hund and» <kbd>«dog|Hund»</kbd>\
> [![](dog.svg)](dog) «dog|Hund»

```dog
dog
```

| «dog|Hund» | a \| b |
|---|--:|
| `dog` | **«dog|Hund» ![](x)** |

<p align="center">«dog|Hund»</p>

[dog]: /dog
)");
}

TEST_F(DocumentFormats, MarkdownKeepsTheSyntaxOfItsExtensions) {
  name("a.md");
  expect_edits(R"(# «dog|Hund» {#dog}

The «dog|Hund»:
| «dog|Hund» | `dog` *«dog|Hund»* |
|-|-|
| «dog|Hund» | «dog|Hund» |

[^1]: A «dog|Hund» runs.
[^2]: A «dog|Hund» $dog + 1$ for $5 a «dog|Hund» or $6.

> [!NOTE]
> «dog|Hund»

::: dog
«dog|Hund»
:::

!!! dog
    «dog|Hund»

$$
dog = 1
$$
«dog|Hund»
)");
}

TEST_F(DocumentFormats, MarkdownGainsNoSyntax) {
  name("a.md", "1. *a* [b](c) | <d>");
  EXPECT_EQ(filled("dog\n"), "1\\. \\*a\\* \\[b\\](c) | \\<d>\n");
  translate_ = [](const auto&) { return "a<onmt_0></onmt_0><onmt_2> b </onmt_2>"; };
  EXPECT_EQ(filled("*a* __b__"), "a **b** ");
  translate_ = [](const auto&) { return "<onmt_0>a</onmt_0><onmt_2>b</onmt_2><onmt_4>.</onmt_4>"; };
  EXPECT_EQ(filled("**a** **b** **c**"), "**ab**.");
}

TEST_F(DocumentFormats, SubtitlesKeepTheirCues) {
  name("a.srt");
  expect_edits(
      "1\n00:00:01,000 --> 00:00:03,250\n{\\an8}<i>A «dog|Hund»\nruns</i>\n\n\n"
      "2\n00:00:04,000 --> 00:00:05,000\n- «dog|Hund»\n- «dog|Hund»\n\n«dog|Hund»\n");
  expect_refusal("dog\n", "no line of times");
  name("a.vtt", "a & <b>");
  expect_edits(
      "WEBVTT dog\n\nNOTE dog\n\ndog\n00:01.000 --> 00:03.250 line:0\n<v Ann>«dog|a &amp; "
      "&lt;b>»\n");
}

TEST_F(DocumentFormats, JsonKeepsItsKeysAndOtherValues) {
  name("a.json", "\"ü\n");
  expect_edits(R"({"dog": ["«dog|\"ü\n»", 1.50, null, "dog.png", {"a\\": "\"«dog|\"ü\n»\\"}], // dog
 "@dog": {"description": "dog"}})");
  expect_edits(R"({"a": {"message": "«dog|\"ü\n»", "description": "dog"}})");
  filled(
      R"(["en-US", "YYYY-MM-DD", "2024-03-15T10:00:00Z", "M12,2 L3", "/a", "Yes/No", "E-mail"])");
  EXPECT_THAT(texts_, ElementsAre("Yes/No", "E-mail"));
  expect_refusal("{\"a\": \"b\"}\n{\"a\": \"c\"}", "a.json:2: ");
  expect_refusal(std::string(1000, '['), "nest more than");
}

TEST_F(DocumentFormats, AndroidStringsKeepTheirEscapes) {
  name("strings.xml", "l'a&");
  expect_edits(R"(<resources xmlns:xliff="x"><string name="dog" translatable="false">dog</string>
<string name="a">@string/dog</string><color name="b">dog</color><array><item>dog</item></array>
<plurals><item quantity="one">«dog|l\'a&amp;»\n<b>\"</b><xliff:g>dog</xliff:g></item></plurals>
<string>org.dog.Main</string><string>«"dog "|l\'a&amp;\u0020»</string></resources>)");
}

TEST_F(DocumentFormats, DocxJoinsRunsAndKeepsItsOtherMembers) {
  name("a.docx");
  const auto run = [](const std::string& text, const std::string& format = "") {
    return "<w:r>" + format + "<w:t xml:space=\"preserve\">" + text + "</w:t></w:r>";
  };
  const std::string bold = "<w:rPr><w:b/></w:rPr>", tab = "<w:r><w:tab/></w:r>";
  const auto paragraph = [&](const std::string& first, const std::string& word) {
    return "<w:document><w:p><w:pPr/>" + first + run(word, bold) + tab + "<w:hyperlink id=\"1\">" +
           run(word) + "</w:hyperlink><w:customXml><w:customXmlPr/>" + run(word) +
           "</w:customXml><w:r><w:t>" + word + "</w:t><w:pict><w:p>" + run(word) +
           "</w:p></w:pict></w:r></w:p></w:document>";
  };
  const std::string docx = zipped(
      {{"word/styles.xml", "dog"},
       {"word/document.xml", paragraph(run("The d") + "<w:proofErr/>" + run("og "), "dog")}});
  const std::vector<ZipEntry> members = unzipped(filled(docx), "out", 1 << 20);
  EXPECT_EQ(members.at(0).bytes, "dog");
  EXPECT_EQ(members.at(1).bytes, paragraph(run("The Hund "), "Hund"));
  expect_refusal(docx.substr(0, docx.size() - 30), "damaged");
  EXPECT_THROW(unzipped(docx, "out", 100), InputError);
}

TEST_F(DocumentFormats, OtherStructuredFilesAreRefusedByNameOrSignature) {
  for (const char* file : {"a.yml", "a.properties", "a.strings", "a.XLSX", "a.csv.gz"}) {
    name(file);
    expect_refusal("a = b\n", "-input_format text");
  }
  name("a.txt");
  expect_refusal("%PDF-1.4\n", "pdf");
  expect_refusal("<?xml version='1.0'?>\n<TS/>\n", "xml");
  for (const char* file : {"a.pl", "a.cs", "a.ts", "a"})
    EXPECT_EQ(open_document(folder_.write(file, "<p>1</p>\n# a\n")).format, nullptr);
  for (const auto& [text, format] : {std::pair{"<!doctype HTML>\n", "html"},
                                     {"1\n00:01:02,000 --> 00:01:03,000\n", "srt"},
                                     {"WEBVTT\n", "webvtt"},
                                     {"{\n \"a\": 1}", "json"}})
    EXPECT_EQ(open_document(folder_.write("a.cs", text)).format->name, format);
}

}  // namespace
}  // namespace onmt::testing
