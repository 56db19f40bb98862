#include "onmt/text/language.h"

#include <gmock/gmock.h>

#include "onmt/text/language_tag.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

TEST(Languages, ComeFromTheSuffixesInWhichTwoFilesDiffer) {
  EXPECT_THAT(languages_of_files({"a.de", "x/a.EN"}), ElementsAre("de", "en"));
  EXPECT_THAT(languages_of_files({"news.de-en.de.gz", "news.de-en.en.gz"}),
              ElementsAre("de", "en"));
  EXPECT_THAT(languages_of_files({"a.eng.txt", "a.pt_BR.txt"}), ElementsAre("en", "pt-BR"));
  EXPECT_THAT(languages_of_files({"de.txt", "en.txt"}), ElementsAre("de", "en"));
  EXPECT_THAT(languages_of_files({"train_de.txt", "train_en.txt"}), ElementsAre("de", "en"));
  EXPECT_THAT(languages_of_files({"a.zh-tw", "a.fil"}), ElementsAre("zh-TW", "fil"));
  for (const char* name : {"my_test.txt", "my.ref", "test.ja-de.ref"})
    EXPECT_EQ(language_of_file(name), "") << name;
  for (const auto& [first, second] : {std::pair{"a.src", "a.tgt"},
                                      {"a.en", "a.tags"},
                                      {"src.en", "tgt.en"},
                                      {"-", "a.de"},
                                      {"run.txt", "fin.txt"},
                                      {"en_data", "de_data"}})
    EXPECT_THAT(languages_of_files({first, second}), ElementsAre("", "")) << first;
}

TEST(Languages, HaveOneWrittenForm) {
  EXPECT_EQ(canonical_language("PT_br"), "pt-BR");
  EXPECT_EQ(canonical_language("no language!"), "");
  EXPECT_EQ(language_named("Deutsch"), "de");
  EXPECT_FALSE(languages_differ("de-AT", "de"));
  EXPECT_TRUE(languages_differ("de", "fr"));
}

TEST(LanguageTags, AreToldFromMarkup) {
  for (const char* tag : {">>fr<<", ">>cmn_Hans<<", "<2de>", "__fr__"})
    EXPECT_EQ(leading_tag(std::string(tag) + " text"), tag);
  for (const char* text : {">>Come in<< he said", "<b>bold</b>", "__Note__ this", ">><<"})
    EXPECT_EQ(leading_tag(text), "") << text;
}

}  // namespace
}  // namespace onmt::testing
