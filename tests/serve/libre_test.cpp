// LibreTranslate's routes.
#include "onmt/base/unicode.h"
#include "onmt/documents/zip_archive.h"
#include "onmt/serve/downloads.h"
#include "tests/serve/server_fixture.h"

namespace onmt::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

Reply upload(const RunningServer& server, const std::string& name, const std::string& content,
             const std::string& source = "en") {
  return server.ask(
      post_of("/translate_file?target=de&source=" + source,
              "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + name +
                  "\"\r\n\r\n" + content + "\r\n--x--",
              "Host: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"));
}

Reply download(const RunningServer& server, const Reply& uploaded) {
  const std::string url = uploaded.json().value("translatedFileUrl", ""), base = "http://localhost";
  EXPECT_TRUE(url.starts_with(base)) << uploaded.body;
  return server.get(url.substr(base.size()));
}

TEST_F(Server, TakesItsLanguagesFromTheModel) {
  RunningServer server(folder, "-model m");
  EXPECT_EQ(server.ask(post_of("/translate", "q=Who&source=en&target=de")).json()["translatedText"],
            by_command("", "Who").at(0));
  expect_error(server.ask(post_of("/translate", "q=Wer&source=de&target=en")), 400, "/languages");
}

TEST_F(Server, TranslatesADocumentAsTheProgramDoes) {
  RunningServer server(folder, "-model m");
  const auto ask = [&](const std::string& format, const std::string& document) {
    return server.ask(
        post_of("/translate?source=en&target=de&format=" + format, json{{"q", document}}.dump()));
  };
  for (const std::string po : {"msgid \"Who has %s?\"\nmsgstr \"\"\n\nmsgid \"a\"\nmsgstr \"b\"\n",
                               "msgid \"a\"\nmsgstr \"b\"\n"})
    EXPECT_EQ(lines_of(ask("po", po).json()["translatedText"].get<std::string>()),
              by_command("-input_format po", po));
  expect_error(ask("xliff", "<xliff><a></xliff>"), 400, "the text:1");
  expect_error(ask("pdf", "a"), 400, "po, xliff");
}

TEST_F(Server, SpeaksLibreTranslateInJsonAndBothKindsOfForm) {
  RunningServer server(folder, "-model m m -languages en:de fr:de");
  EXPECT_EQ(server.get("/languages").json()[1],
            json::parse(R"({"code": "en", "name": "English", "targets": ["de"]})"));
  const std::string expected = by_command("-split_sentences -protect tags", "<i>Who</i>? Né.")[0];
  const std::string route = "/translate?source=en&target=de&format=html";
  for (const std::string& request :
       {post_of(route, R"({"q": "<i>Who</i>? Né."})"), post_of(route, "q=<i>Who</i>%3f+N%C3%A9."),
        post_of(route,
                "--x\r\nContent-Disposition: form-data; name=\"q\"\r\n\r\n<i>Who</i>? Né.\r\n--x--",
                "Content-Type: multipart/form-data; boundary=x\r\n")})
    EXPECT_EQ(server.ask(request).json()["translatedText"], expected) << request;

  json list = server.ask(post_of(route, R"({"q": ["Who", ""], "alternatives": 2})")).json();
  EXPECT_EQ(list["translatedText"][1], "");
  EXPECT_EQ(list["alternatives"][0].size(), 2);
  expect_error(server.ask(post_of("/translate", "q=a&source=de&target=en")), 400, "/languages");
  expect_error(server.ask(post_of(route, "q=%ff")), 400, "UTF-8");
}

TEST_F(Server, MatchesLanguagesInAnyCaseAndWithRegions) {
  folder.write("brazil", "Who\tBrasil\n");
  const RunningServer server(folder, "-model m m -languages en:pt-PT en:pt-BR -glossary '' brazil");
  const auto ask = [&](const std::string& fields) {
    return server.ask(post_of("/translate", "q=Who&" + fields));
  };
  for (const char* fields : {"source=EN&target=PT-br&format=",
                             "source=en-US&target=pt_BR&format=TEXT", "source=auto&target=pb"})
    EXPECT_THAT(ask(fields).body, HasSubstr("Brasil")) << fields;
  EXPECT_EQ(ask("source=en&target=pt-PT").json()["translatedText"], by_command("", "Who").at(0));
  expect_error(ask("source=en&target=fr-FR"), 400, "/languages");
}

TEST_F(Server, DetectsLanguages) {
  const RunningServer server(folder, "-model m m -languages en:de fr:de");
  const std::string french = "q=Le chat dort dans le jardin avec les enfants.";
  EXPECT_EQ(server.ask(post_of("/detect", french)).json()[0]["language"], "fr");
  EXPECT_EQ(server.ask(post_of("/detect", "q=%00 12")).json()[0]["confidence"], 0);
  const auto translate = [&](const std::string& q) {
    return server.ask(post_of("/translate?source=auto&target=de", q));
  };
  EXPECT_EQ(translate(french).json()["detectedLanguage"]["language"], "fr");
  EXPECT_EQ(translate("format=html&q=<p class='the big one'>The shirt is in the garden.</p>")
                .json()["detectedLanguage"]["language"],
            "en");
  expect_error(translate("q=猫は庭で子供たちと寝ています。"), 400, "Japanese");

  const std::string german = "Die Katze schläft mit den Kindern im Garten.";
  EXPECT_EQ(translate("q=" + german).json()["translatedText"], german);
  EXPECT_EQ(server.ask(post_of("/translate", "source=de&target=de&q=Wer")).json()["translatedText"],
            "Wer");

  const json settings = server.get("/frontend/settings").json();
  EXPECT_EQ(settings["language"]["target"]["name"], "German");
  EXPECT_THAT(settings["supportedFilesFormat"].dump(), HasSubstr(".docx"));
}

TEST_F(Server, TranslatesFilesAsTheProgramDoes) {
  const RunningServer server(folder, "-model m");
  const std::string who = by_command("", "Who").at(0);
  const Reply text =
      download(server, upload(server, "../my; notes.txt", "\xEF\xBB\xBFWho\r\n\r\nWho", "auto"));
  EXPECT_EQ(text.body, "\xEF\xBB\xBF" + who + "\r\n\r\n" + who);
  EXPECT_THAT(text.head, HasSubstr("attachment; filename*=UTF-8''my%3B%20notes_de.txt\r\n"));

  const auto docx_of = [](const std::string& words) {
    return zipped(
        {{.name = "word/document.xml", .bytes = "<d><p><r><t>" + words + "</t></r></p></d>"}});
  };
  folder.write("a.docx", docx_of("Who"));
  succeed("onmt-translate -model m -src a.docx -output b.docx");
  EXPECT_EQ(download(server, upload(server, "a.docx", docx_of("Who"))).body, folder.read("b.docx"));

  expect_error(upload(server, "a.docx", docx_of(std::string(9 << 20, ' '))), 400, "over 8 MiB");
  expect_error(upload(server, "a.po", "msgid \"\"\nmsgstr \"Language: fr\\n\"\n"), 400,
               "into French");
  const std::string many = replaced(std::string(11000, 'x'), "x", "'a', b/");
  const std::string page =
      "<script>i<n; " + many + "</script><img src=data:" + replaced(many, " ", "") + ">";
  EXPECT_EQ(download(server, upload(server, "a.html", page)).body, page);
  expect_error(upload(server, "a.pdf", "%PDF-1.4"), 400, "type pdf");
  expect_error(upload(server, "a.txt", "Who\n\xFF"), 400, "a.txt:2");
  expect_error(server.ask(post_of("/translate_file", "source=en&target=de")), 400, "'file'");
  expect_error(server.get("/download_file/../m_best.safetensors"), 404, "no such file");
}

TEST_F(Server, KeepsAGlossaryToItsOwnPairOfAMultilingualModel) {
  folder.write("terms", "shirt\tLeibchen\n");
  setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);
  const RunningServer server(
      folder, "-src_lang en -tgt_lang de -glossary terms -max_sent_length 9 -model " +
                  source_path("tests/fixtures/import/m2m100"));
  const auto into = [&](const std::string& target) {
    return server.ask(post_of("/translate", "q=The shirt&source=en&target=" + target));
  };
  EXPECT_THAT(into("de-DE").body, HasSubstr("Leibchen"));
  EXPECT_THAT(into("fr").json().at("translatedText").dump(), ::testing::Not(HasSubstr("Leibchen")));
}

TEST(Downloads, DropTheOldestFilesWhenFull) {
  serve::Downloads downloads(25000);
  const std::string first = downloads.add("a", std::string(10000, 'a')),
                    second = downloads.add("a", std::string(10000, 'b'));
  EXPECT_EQ(downloads.fetch(first).body[0], 'a');
  downloads.add("a", std::string(10000, 'c'));
  EXPECT_THROW(downloads.fetch(first), serve::HttpError);
  EXPECT_EQ(downloads.fetch(second).body[0], 'b');
}

}  // namespace
}  // namespace onmt::testing
