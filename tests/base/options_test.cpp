#include "onmt/base/options.h"

#include "tests/base/refusal.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

enum class Optimizer { sgd, adam };

struct Sample {
  std::string save_model;
  bool verbose = false;
  Index seed = 1;
  Index layers = 2;
  double dropout = 0.3;
  std::optional<double> rate;
  std::vector<Index> gpuid;
  Optimizer optim = Optimizer::sgd;

  void describe(OptionSet& v) {
    v("save_model", save_model, "Prefix.");
    v("verbose", verbose, "Say more.");
    v("seed", seed, "Seed.");
    v("layers", layers, "Depth.", at_least(1)).alias("depth");
    v("dropout", dropout, "Rate of dropout.", fraction());
    v("rate", rate, "Learning rate.", above(0));
    v("gpuid", gpuid, "Devices.");
    v("optim", optim, "Optimiser.",
      Choices<Optimizer>{{"sgd", Optimizer::sgd}, {"adam", Optimizer::adam}});
  }
};

Sample from(const Settings& settings) {
  Sample sample;
  OptionSet set;
  sample.describe(set);
  set.apply(set.canonical(settings));
  return sample;
}

Settings parsed(const Words& arguments) {
  Sample sample;
  OptionSet set;
  sample.describe(set);
  return parse_command_line(arguments, set);
}

Sample typed(const Words& arguments) { return from(parsed(arguments)); }
Sample configured(const std::string& yaml) { return from(parse_yaml(yaml, "x.yml")); }

auto typing(Words arguments) {
  return [arguments = std::move(arguments)] { typed(arguments); };
}
auto configuring(std::string yaml) {
  return [yaml = std::move(yaml)] { configured(yaml); };
}

TEST(CommandLine, TakesOneDashOrTwoAnEqualsSignAndAliases) {
  const Sample sample = typed({"-seed", "7", "--dropout=0.5", "-depth", "3", "-optim", "Adam"});
  EXPECT_EQ(sample.seed, 7);
  EXPECT_EQ(sample.dropout, 0.5);
  EXPECT_EQ(sample.layers, 3);
  EXPECT_EQ(sample.optim, Optimizer::adam);
  EXPECT_EQ(sample.rate, std::nullopt);
}

TEST(CommandLine, ReadsNegativeNumbersAndALoneDashAsValues) {
  const Sample sample = typed({"-seed", "-1", "-gpuid", "0", "-1", "2,3", "-save_model", "-"});
  EXPECT_EQ(sample.seed, -1);
  EXPECT_THAT(sample.gpuid, ElementsAre(0, -1, 2, 3));
  EXPECT_EQ(sample.save_model, "-");
}

TEST(CommandLine, HonoursTheValueOfASwitch) {
  EXPECT_TRUE(typed({"-verbose"}).verbose);
  EXPECT_FALSE(typed({"-verbose", "false"}).verbose);
  EXPECT_THAT(typing({"-verbose", "maybe"}), IsRefusedWith("-verbose", "true or false"));
}

TEST(CommandLine, SuggestsTheNearestFlagAndGuessesNone) {
  EXPECT_THAT(typing({"-sedd", "3"}), IsRefusedWith("-sedd", "Did you mean 'seed'?"));
  EXPECT_THAT(typing({"-save", "m"}), IsRefusedWith("Did you mean 'save_model'?"));
  EXPECT_THAT(typing({"-quux"}), IsRefusedWith("-h lists the options"));
}

TEST(CommandLine, NeitherDropsAWordNorTakesAFlagForAValue) {
  EXPECT_THAT(typing({"stray"}), IsRefusedWith("'stray' follows no option"));
  EXPECT_THAT(typing({"-seed", "1", "2"}), IsRefusedWith("-seed takes one value"));
  EXPECT_THAT(typing({"-save_model", "-verbose"}), IsRefusedWith("-save_model needs a value"));
}

TEST(CommandLine, KeepsUnknownFlagsAndOddWordsApart) {
  const Settings settings =
      parsed({"a", "", "-gpuid=1", "--", "---x", "-typo", "3", "-save_model=", "-verbose"});
  EXPECT_EQ(settings.size(), 5);
  EXPECT_THAT(settings.at(std::string(kPositional)).values, ElementsAre("a", ""));
  EXPECT_THAT(settings.at("gpuid").values, ElementsAre("1", "--", "---x"));
  EXPECT_THAT(settings.at("typo").values, ElementsAre("3"));
  EXPECT_THAT(settings.at("save_model").values, ElementsAre(""));
  EXPECT_THAT(settings.at("verbose").values, ElementsAre());
  EXPECT_TRUE(parsed({}).empty());
}

TEST(CommandLine, RefusesARepeatedFlag) {
  EXPECT_THAT(typing({"-seed", "1", "--seed", "1"}), IsRefusedWith("-seed is given twice"));
  EXPECT_THAT(typing({"-layers", "1", "-depth", "2"}), IsRefusedWith("-layers is given twice"));
}

TEST(CommandLine, RefusesValuesOutsideAnOptionsRange) {
  EXPECT_THAT(typing({"-layers", "-1"}), IsRefusedWith("-layers must be at least 1"));
  EXPECT_THAT(typing({"-dropout", "1"}), IsRefusedWith("below 1"));
  EXPECT_THAT(typing({"-rate", "0"}), IsRefusedWith("above 0"));
  EXPECT_THAT(typing({"-optim", "adamw"}), IsRefusedWith("one of sgd, adam"));
  for (const char* word : {"nan", "inf", "0,5", "1e999", ""})
    EXPECT_THAT(typing({"-rate", word}), IsRefusedWith("needs a number")) << word;
  for (const char* word : {"1.5", "2x", "99999999999999999999"})
    EXPECT_THAT(typing({"-seed", word}), IsRefusedWith("whole number")) << word;
}

TEST(Yaml, ReadsScalarsAsTheCommandLineDoes) {
  const Sample sample =
      configured("seed: 010\nlayers: 08\nverbose: 1\nsave_model: no\ngpuid: [1, 2]");
  EXPECT_EQ(sample.seed, 10);
  EXPECT_EQ(sample.layers, 8);
  EXPECT_TRUE(sample.verbose);
  EXPECT_EQ(sample.save_model, "no");
  EXPECT_THAT(sample.gpuid, ElementsAre(1, 2));
}

TEST(Yaml, AcceptsWindowsFilesAndEmptyOnes) {
  EXPECT_EQ(configured("\uFEFF# note\r\nsave_model: m\r\n").save_model, "m");
  EXPECT_EQ(configured("# nothing\n").seed, 1);
}

TEST(Yaml, NamesTheLineOfABadValueOrKey) {
  EXPECT_THAT(configuring("seed: 1\nlayers: abc\n"), IsRefusedWith("x.yml:2", "'abc'"));
  EXPECT_THAT(configuring("dropout: .nan\n"), IsRefusedWith("x.yml:1", "needs a number"));
  EXPECT_THAT(configuring("\nlayer: 2\n"), IsRefusedWith("x.yml:2", "Did you mean 'layers'?"));
  EXPECT_THAT(configuring("save_model:\n"), IsRefusedWith("x.yml:1", "no value"));
}

TEST(Yaml, IgnoresNoPartOfAFile) {
  EXPECT_THAT(configuring("seed: 1\nseed: 2\n"), IsRefusedWith("x.yml:2", "set at x.yml:1"));
  EXPECT_THAT(configuring("seed: 1\n---\nlayers: 2\n"), IsRefusedWith("second YAML document"));
  EXPECT_THAT(configuring("<<: {seed: 2}\n"), IsRefusedWith("x.yml:1", "'<<'"));
}

TEST(Yaml, ExplainsBadSyntax) {
  EXPECT_THAT(configuring("seed:1\n"), IsRefusedWith("space after the colon"));
  EXPECT_THAT(configuring("gpuid: [1\n"), IsRefusedWith("x.yml:", "not valid YAML"));
  EXPECT_THAT(configuring("gpuid: " + std::string(100'000, '[')), IsRefusedWith("not valid YAML"));
}

TEST(Options, SurviveBeingStoredAsYaml) {
  for (const char* name : {"null", "~", "a: b # c", " 'x' ", "C:\\new", "-flag", "süß"}) {
    const Sample sample = {.save_model = name, .rate = 1.0 / 3, .gpuid = {1, 2}};
    const Sample restored = configured(to_yaml(to_settings(sample)));
    EXPECT_EQ(restored.save_model, name);
    EXPECT_EQ(restored.rate, sample.rate);
    EXPECT_EQ(restored.gpuid, sample.gpuid);
  }
}

TEST(Options, AreAllInTheHelpWithTheMainOnesFirst) {
  Sample sample;
  OptionSet set;
  sample.describe(set);
  const std::string help = options_as_text(set, "layers");
  for (const Option& option : set.options()) {
    EXPECT_THAT(help, HasSubstr("-" + option.name));
    EXPECT_THAT(options_as_markdown(set, "layers"), HasSubstr("-" + option.name));
  }
  EXPECT_LT(help.find("-layers"), help.find("-save_model"));
}

}  // namespace
}  // namespace onmt::testing
