// Glossaries and translation memories, in each format.
#include <gmock/gmock.h>

#include "onmt/base/error.h"
#include "onmt/documents/glossary.h"
#include "onmt/documents/translation_memory.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

TEST(GlossaryFile, MayBeCsvOrTbx) {
  const ScratchFolder folder;
  const auto term = [](const std::string& language, const std::string& text,
                       const std::string& note = "") {
    return "<langSet xml:lang='" + language + "'><tig><term>" + text + "</term><termNote>" + note +
           "</termNote></tig></langSet>";
  };
  for (const std::string& content : std::vector<std::string>{
           "source,target\ndog,\"Hund, klein\"\n",
           "\uFEFFMy terms\r\n\r\nQuelle;Ziel\r\ndog;Hund, klein\r\n;\r\n",
           "sep=;\ndog;Hund, klein",
           "<martif><termEntry>" + term("de", "Köter", "deprecatedTerm") + term("fr", "chien") +
               term("de-DE", "Hund, klein") + term("en", "dog") + "</termEntry></martif>"}) {
    const Glossary glossary(folder.write("terms", content), {}, {"en", "de"});
    ASSERT_EQ(glossary.size(), 1) << content;
    EXPECT_EQ(glossary.find("a dog").at(0).target, "Hund, klein");
  }
}

TEST(TranslationMemory, FindsExactSourcesInEachFormat) {
  const ScratchFolder folder;
  TranslationMemory memory;
  for (const char* content : {"<tmx><tu><tuv lang='de'><seg>Hund</seg></tuv><tuv "
                              "lang='en'><seg>dog</seg></tuv></tu></tmx>",
                              "msgctxt \"shop\"\nmsgid \"Open\"\nmsgstr \"Offen\"\nmsgctxt "
                              "\"menu\"\nmsgid \"Open\"\nmsgstr \"Öffnen\"\n"
                              "#, fuzzy\nmsgid \"unsure\"\nmsgstr \"x\"\n",
                              "<xliff><trans-unit><source>cat</source><target>Katze</target></"
                              "trans-unit><trans-unit><source>draft</source>"
                              "<target state='needs-review-translation' "
                              "state-qualifier='mt-suggestion'>x</target></trans-unit></xliff>",
                              "German\tEnglish\n Kuh\tcow \nKöter\tdog\n"})
    memory.read(folder.write("memory", content), {"en", "de"}, {});
  EXPECT_EQ(memory.find(" dog\n"), " Hund\n");
  EXPECT_EQ(memory.find("cat"), "Katze");
  EXPECT_EQ(memory.find("cow", "any"), "Kuh");
  EXPECT_EQ(memory.find("Open", "menu"), "Öffnen");
  EXPECT_EQ(memory.find("Open"), "Offen");
  for (const char* absent : {"Dog", "unsure", "draft"})
    EXPECT_EQ(memory.find(absent), std::nullopt);
  EXPECT_THROW(memory.read(folder.write("memory", "en\tfr\ndog\tchien\n"), {"en", "de"}, {}),
               InputError);
}

}  // namespace
}  // namespace onmt::testing
