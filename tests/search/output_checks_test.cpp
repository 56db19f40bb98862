#include "onmt/translate/output_checks.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "onmt/translate/capitals.h"
#include "onmt/translate/numbers.h"

namespace onmt::testing {
namespace {

Findings findings_for(const std::string& source, const std::string& target,
                      const LanguagePair& languages = {"en", "de"}) {
  const Codec codec{Vocabulary({"a"})};
  Segment segment{.source = codec.encode(source),
                  .sentence = {source},
                  .direction = std::make_shared<Direction>(languages, codec)};
  std::ranges::fill(segment.source.ids, 4);
  return check_translation(segment, {{target}, 0, 0, std::ssize(codec.encode(target).ids)});
}

std::string failed(const std::string& source, const std::string& target,
                   const LanguagePair& languages = {"en", "de"}) {
  return fmt::to_string(fmt::join(findings_for(source, target, languages).failed, " "));
}

// A token may end anywhere in a number, and a term that replaces it must leave no digits behind.
TEST(OutputChecks, ANumberEndsAfterItsLastDigit) {
  const std::string text = "um 1,35 Mrd., 7";
  for (std::size_t end = 4; end <= 7; ++end) EXPECT_EQ(end_of_number(text, end), 7) << end;
  for (const std::size_t end : {0, 3, 12, 14}) EXPECT_EQ(end_of_number(text, end), end);
}

TEST(OutputChecks, ANumberCountsInTheTargetsOwnSpelling) {
  for (const auto& [source, target] : {std::pair{"1,250.50 men", "1.250,5 Mann"},
                                       {"12,000 men", "12 000 Mann"},
                                       {"at 5 pm", "um 17 Uhr"},
                                       {"at 5:30pm", "um 17.30 Uhr"},
                                       {"at 10:00", "um zehn"},
                                       {"the 3rd day", "am dritten Tag"},
                                       {"21 men", "einundzwanzig Mann"},
                                       {"100 men", "hundert Mann"},
                                       {"1.2 million men", "1.200.000 Mann"},
                                       {"the 1990s", "die 90er"},
                                       {"a 5 million deal", "ein 5-Millionen-Deal"},
                                       {"in 2016-17", "2016/2017"},
                                       {"on 10/12/2016", "am 12.10.2016"},
                                       {"a 2-1 win", "ein 2:1"},
                                       {"£5m", "5 Millionen Pfund"},
                                       {"at -5 degrees", "bei minus 5 Grad"},
                                       {"5% more", "5 Prozent mehr"},
                                       {"two men", "2 Mann"}})
    EXPECT_EQ(failed(source, target), "") << source;
  EXPECT_EQ(failed("15,000 men", "1万5000人", {"en", "ja"}), "");
  EXPECT_EQ(failed("３月に120万人", "1.2 million in March", {"ja", "en"}), "");
  EXPECT_EQ(failed("137 men", "١٣٧ رجلا", {"en", "ar"}), "");
}

TEST(OutputChecks, ALostOrInventedNumberFails) {
  for (const auto& [source, target] : {std::pair{"137 men", "13 Mann"},
                                       {"100 men", "10 Mann"},
                                       {"3.5 km", "35 km"},
                                       {"11million men", "11 Mann"},
                                       {"3.5 m and 5 cats", "3 m und 5 Katzen"},
                                       {"at -5 degrees", "bei 5 Grad"},
                                       {"7 cats and 7 men", "7 Katzen und Männer"},
                                       {"1,250 men", "250 Mann"},
                                       {"408 men", "408 und 9 Mann"},
                                       {"at 5.30 a.m. sharp", "um 17.30 Uhr"},
                                       {"at 5 pm", "um 15 Uhr"}})
    EXPECT_EQ(failed(source, target), "number") << source;
  EXPECT_EQ(findings_for("1,250.5 men", "Mann").missing.at(0).target, "1.250,5");
  EXPECT_EQ(findings_for("an A380", "ein A38").missing.at(0).target, "A380");
}

TEST(OutputChecks, SymbolsLoopsAndShortOutputFail) {
  EXPECT_EQ(failed("a € sign", "ein Zeichen"), "symbol");
  EXPECT_EQ(failed("a € sign", "ein Eurozeichen"), "");
  EXPECT_EQ(failed("5% more", "5 mehr"), "symbol");
  EXPECT_EQ(failed("Water", "Wasser und Wasser"), "repetition");
  EXPECT_EQ(failed("He sits on a bench", "Er sitzt auf einer Bank auf einer Bank"), "repetition");
  EXPECT_EQ(failed("No no no, he said", "Nein nein nein, sagte er"), "");
  EXPECT_EQ(failed("He sits", "."), "empty");
  EXPECT_EQ(
      failed("He sits on a bench in the park, and reads the paper that she brought", "Er sitzt"),
      "too_short");
  EXPECT_EQ(failed("He sits", "Er <unk>"), "character");
}

TEST(Capitals, GoToTheModelInTheUsualCaseAndComeBack) {
  EXPECT_TRUE(is_in_capitals("DIE STRAßE, 3 KM!"));
  for (const char* other : {"NASA", "The USA AND THE UK", "東京 ABCDE"})
    EXPECT_FALSE(is_in_capitals(other));
  std::string text = "DIE STRASSE IST ROT";
  restore_usual_case(text, Codec(Vocabulary({"rot", "Die", "Straße", "ist", "Rot"})), "de");
  EXPECT_THAT(text, ::testing::StartsWith("Die "));

  Truecaser::Learner learner;
  for (const char* line : {"Da ist die Straße. Rot ist sie.", "Sie ist rot, das iPad nicht."})
    learner.add(line);
  text = "DIE STRASSE IST ROT, DAS IPAD NICHT";
  restore_usual_case(text, Codec(Vocabulary({"a"})).with_truecaser(learner.finish()), "de");
  EXPECT_EQ(text, "Die Straße ist rot, das iPad nicht");

  Translation translation{{"ılık straße iPad", {{15, 19}}}};
  put_in_capitals(translation, "de");
  EXPECT_EQ(translation.text, "ILIK STRASSE iPad");
  EXPECT_EQ(translation.terms[0].of(translation.text), "iPad");
}

}  // namespace
}  // namespace onmt::testing
