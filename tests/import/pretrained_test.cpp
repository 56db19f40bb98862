// Folders of transformers, as users name them.
#include "onmt/base/installation.h"
#include "onmt/base/unicode.h"
#include "onmt/io/archive.h"
#include "tests/import/pretrained_fixture.h"
#include "tests/serve/running_server.h"
#include "tests/support/cuda.h"

namespace onmt::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class EachFamily : public PretrainedFixture, public ::testing::WithParamInterface<std::string> {
 protected:
  std::string model() const {
    return GetParam() + (GetParam() == "bart" ? "" : " " + english_to_german);
  }

  void expect_the_results_of_transformers(const std::string& name,
                                          const std::string& flags = "") const {
    const std::vector<std::string> expected = lines_of(folder.read(GetParam() + ".expected"));
    const std::string languages = model().substr(GetParam().size());
    const std::vector<std::string> texts = lines_of(translation(name + languages, flags));
    const std::vector<std::string> scores = lines_of(
        succeed(
            fmt::format(
                "onmt-translate -src test.tgt -tgt test.src -score_only -output - -model {}{} {}",
                name, languages, flags))
            .out);
    ASSERT_EQ(texts.size(), expected.size());
    ASSERT_EQ(scores.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_EQ(texts[i], expected[i].substr(expected[i].find('\t') + 1));
      EXPECT_NEAR(std::stod(scores[i]), std::stod(expected[i]), 2e-3);
    }
  }
};

TEST_P(EachFamily, ScoresAndTranslatesAsTransformersDoes) {
  expect_the_results_of_transformers(GetParam());
  std::filesystem::remove(folder.path(GetParam() + "/tokenizer.json"));  // Leaves the older files.
  if (GetParam() ==
      "nllb")  // The published model lists its added tokens in the order of their ids.
    edit_json("nllb/tokenizer_config.json", [](json& config) {
      config["extra_special_tokens"].insert(config["extra_special_tokens"].begin(), "<mask>");
    });
  expect_the_results_of_transformers(GetParam());
}

TEST_P(EachFamily, RunsOn_cuda) {
  if (!prepare_cuda()) GTEST_SKIP() << "there is no CUDA back end";
  environment += " XDG_CACHE_HOME=" + user_cache_folder().string();  // For the shared verdicts.
  expect_the_results_of_transformers(GetParam(), "-gpuid 1 -precision fp32");
  const std::string score =
      "onmt-translate -src test.tgt -tgt test.src -score_only -output - -model " + model();
  const std::vector<std::string> exact = lines_of(succeed(score).out),
                                 rounded = lines_of(succeed(score + " -gpuid 1").out);
  for (std::size_t i = 0; i < exact.size(); ++i)
    EXPECT_NEAR(std::stod(rounded.at(i)) / std::stod(exact[i]), 1, 0.02);
}

TEST_P(EachFamily, ComesBackFromAnExport) {
  succeed("onmt-model export " + GetParam() + " -format transformers -output_model out");
  expect_the_results_of_transformers("out");
}

TEST_P(EachFamily, TakesInt8AndTermsAndDocuments) {
  folder.write("terms", "shirt\tHemd\n");
  folder.write("a.po", "msgid \"The <b>shirt</b> is %s\"\nmsgstr \"\"\n");
  EXPECT_THAT(
      succeed("onmt-translate -src a.po -output - -quantize int8 -glossary terms -model " + model())
          .out,
      AllOf(HasSubstr("Hemd"), ::testing::ContainsRegex("msgstr .*<b>.*</b>"),
            ::testing::ContainsRegex("msgstr .*%s")));
}

INSTANTIATE_TEST_SUITE_P(, EachFamily,
                         ::testing::Values("t5", "flan-t5", "mt5", "madlad", "bart", "mbart50",
                                           "m2m100", "nllb"),
                         [](const auto& info) { return replaced(info.param, "-", "_"); });

class Pretrained : public PretrainedFixture {
 protected:
  void prepare(const std::string& model) const {
    succeed(
        "head -n 40 " + source_path("data/samples/train.en") + " > a.en; head -n 40 " +
        source_path("data/samples/train.de") +
        " | sed 's/^/Ö /' > a.de; onmt-preprocess -train_src a.en -train_tgt a.de -valid_src a.en "
        "-valid_tgt a.de -save_data d -vocab_from " +
        model);
  }

  const std::string tune = "onmt-train -data d -threads 1 -html_report false -max_batch_size 8 ";
};

TEST_F(Pretrained, LanguagesAreOrdinaryCodes) {
  const std::string expected = translation("nllb", english_to_german);
  EXPECT_EQ(translation("nllb", "-src_lang en-GB -tgt_lang deu_Latn"), expected);
  EXPECT_EQ(translation("nllb", "-src_lang EN -tgt_lang de_AT"), expected);
  EXPECT_EQ(translation("nllb", "-src_lang en -tgt_lang zh-TW -with_score"),
            translation("nllb", "-src_lang en -tgt_lang zho_Hant -with_score"));
  EXPECT_NE(translation("nllb", "-src_lang en -tgt_lang zh -with_score"),
            translation("nllb", "-src_lang en -tgt_lang zho_Hant -with_score"));
  expect_refusal(translate + "nllb -src_lang en -tgt_lang fr", "pt");
  expect_refusal(translate + "nllb", "-tgt_lang");
  expect_refusal(translate + "t5 -src_lang de -tgt_lang en", "en to de");
}

TEST_F(Pretrained, OneCopyServesEveryPair) {
  succeed("onmt-model import nllb -output_model m");
  const RunningServer server(folder, "-model m -beam_size 1 -raw");
  folder.write("test.tgt", "He is here.\n");
  const std::string text = R"("He is here.")";
  for (const std::string language : {"de", "pt"}) {
    const std::string expected =
        lines_of(translation("m", "-src_lang en -tgt_lang " + language))[0];
    EXPECT_EQ(server
                  .translate(fmt::format(R"([{{"src": {}, "src_lang": "en", "tgt_lang": "{}"}}])",
                                         text, language))
                  .json()[0][0]["tgt"],
              expected);
    EXPECT_EQ(server
                  .ask(post_of(
                      "/translate",
                      fmt::format(R"({{"q": {}, "source": "en", "target": "{}"}})", text, language),
                      "Content-Type: application/json\r\n"))
                  .json()["translatedText"],
              expected);
  }
  EXPECT_EQ(server.get("/languages").json().size(), 5);
  EXPECT_EQ(server.translate(R"([{"src": "a", "src_lang": "en", "tgt_lang": "fr"}])").status, 400);
}

TEST_F(Pretrained, DamageIsNamedAndNothingIsCached) {
  succeed(
      "truncate -s -9 t5/model.safetensors; rm flan-t5/model-00002*; echo { > nllb/tokenizer.json");
  edit_json("bart/config.json", [](json& config) { config["model_type"] = "bert"; });
  edit_json("mt5/config.json", [](json& config) { config["num_layers"] = 3; });
  edit_json("m2m100/config.json", [](json& config) { config["d_model"] = 16; });
  expect_refusal(translate + "t5", "t5/model.safetensors' is damaged");
  expect_refusal(translate + "flan-t5", "has no model-00002");
  expect_refusal(translate + "nllb", "tokenizer.json' is damaged");
  expect_refusal(translate + "bart", "model_type 'bert'");
  expect_refusal(translate + "mt5", "encoder.block.2");
  expect_refusal(translate + "m2m100", "model.encoder.layers.0");
  EXPECT_EQ(succeed("mkdir -p cache; find cache -type f -size +0").out, "");
}

TEST_F(Pretrained, MarianTakesAListOfOneEndTokenAndAddedTags) {
  const std::string expected = translation("marian", "-with_score");
  for (const char* file : {"marian/config.json", "marian/generation_config.json"})
    edit_json(file, [](json& config) { config["eos_token_id"] = {0}; });
  edit_json("marian/vocab.json", [](json& ids) { ids.erase(">>eng<<"); });
  folder.write("marian/added_tokens.json", R"({">>eng<<": 2})");
  EXPECT_EQ(translation("marian", "-with_score"), expected);
  const std::string tagged = "onmt-translate -model marian -src marian.src -output -";
  EXPECT_THAT(succeed(tagged).err, Not(HasSubstr("no language tag")));

  std::filesystem::remove(folder.path("marian/added_tokens.json"));
  edit_json("marian/tokenizer_config.json",
            [](json& config) { config["added_tokens_decoder"]["2"] = {{"content", ">>eng<<"}}; });
  EXPECT_THAT(succeed(tagged).err, Not(HasSubstr("no language tag")));
}

TEST_F(Pretrained, ATiedMarianIgnoresADifferentOutputLayer) {
  const std::string expected = translation("marian", "-with_score");
  std::string bytes = folder.read("marian/model.safetensors");
  std::uint64_t size = 0;
  std::memcpy(&size, bytes.data(), sizeof size);
  json header = json::parse(bytes.substr(8, size));
  std::string data = bytes.substr(8 + size);
  const json shape = header.at("model.shared.weight").at("shape");
  const std::size_t begin = data.size();
  data.append(4 * shape[0].get<std::size_t>() * shape[1].get<std::size_t>(), '\0');
  header["lm_head.weight"] = {
      {"dtype", "F32"}, {"shape", shape}, {"data_offsets", {begin, data.size()}}};
  size = header.dump().size();
  std::memcpy(bytes.data(), &size, sizeof size);
  folder.write("marian/model.safetensors", bytes.substr(0, 8) + header.dump() + data);

  const Outcome outcome = succeed(translate + "marian -with_score");
  EXPECT_EQ(outcome.out, expected);
  EXPECT_THAT(outcome.err, HasSubstr("'lm_head.weight' is ignored"));
}

TEST_F(Pretrained, AdaptersLearnANewCharacterAndSurviveMergingAndPeft) {
  prepare("t5");
  succeed(tune + "-train_from t5 -lora_rank 2 -save_model m -learning_rate 0.05 -end_epoch 12");
  const std::string expected = translation("m");
  EXPECT_THAT(expected, ::testing::StartsWith("Ö"));
  succeed(
      "onmt-model merge m -output_model merged && onmt-model export m -format peft -output_model "
      "adapter");
  EXPECT_EQ(translation("merged"), expected);
  EXPECT_EQ(translation("adapter", english_to_german), expected);
  EXPECT_EQ(json::parse(folder.read("adapter/adapter_config.json"))["r"], 2);
  expect_refusal("onmt-model merge merged", "no adapters");

  edit_json("adapter/adapter_config.json", [](json& config) { config["use_dora"] = true; });
  expect_refusal(translate + "adapter", "use_dora");
}

TEST_F(Pretrained, AdaptersLeaveTheWeightsAloneAndResumeExactly) {
  prepare("nllb");
  const std::string command =
      tune + "-train_from nllb -lora_rank 2 -decay_method none -warmup_steps 0 ";
  succeed(command + "-save_model whole -end_epoch 2 && " + command +
          "-save_model part -end_epoch 1 && " + tune +
          "-train_from part -continue -save_model part -end_epoch 2 && onmt-model import nllb "
          "-output_model base");
  const Archive whole(folder.path("whole_checkpoint.safetensors")), base(folder.path("base")),
      resumed(folder.path("part_checkpoint.safetensors"));
  const auto values = [](const Archive& archive, const std::string& name) {
    const std::span<const float> stored = archive.array<float>(name);
    return std::vector(stored.begin(), stored.end());
  };
  EXPECT_EQ(values(whole, "encoder.0.self.input.weight"),
            values(base, "encoder.0.self.input.weight"));
  EXPECT_EQ(values(whole, "encoder.0.self.input.lora_b0"),
            values(resumed, "encoder.0.self.input.lora_b0"));
  EXPECT_THAT(values(whole, "encoder.0.self.input.lora_b0"), Not(::testing::Each(0)));
  EXPECT_EQ(translation("whole"), translation("whole", english_to_german));
}

TEST_F(Pretrained, AWholeOrPartlyFrozenModelFineTunes) {
  prepare("flan-t5");
  for (const std::string flags : {"-save_model whole", "-save_model frozen -freeze encoder"}) {
    succeed(tune + "-train_from flan-t5 -learning_rate 0.03 -end_epoch 10 " + flags);
    EXPECT_THAT(translation(flags.substr(12, flags.find(' ', 12) - 12)),
                ::testing::StartsWith("Ö"));
  }
  expect_refusal("onmt-model export whole -format peft -output_model out", "no adapters");
}

TEST_F(Pretrained, ExportsRefuseWhatTheirFormatCannotHold) {
  succeed(
      "onmt-model import v3-lstm.pt -output_model lstm && onmt-model import v3-rotary.pt "
      "-output_model rotary");
  const std::string exporting = "onmt-model export -output_model out -model ";
  expect_refusal(exporting + "lstm -format ctranslate2", "recurrent layers");
  expect_refusal(exporting + "rotary -format transformers", "rotary positions");
  expect_refusal(exporting + "t5 -format argos", "a prompt");
  expect_refusal(exporting + "t5", "-format");
  EXPECT_FALSE(std::filesystem::exists(folder.path("out")));

  succeed(exporting + "rotary -format ctranslate2");
  EXPECT_THAT(folder.read("out/model.bin"),
              AllOf(HasSubstr("TransformerSpec"), HasSubstr("rotary_dim")));
  EXPECT_EQ(json::parse(folder.read("out/config.json"))["layer_norm_epsilon"], 0.1);
  expect_refusal(exporting + "t5 -format ctranslate2", "-force");
}

}  // namespace
}  // namespace onmt::testing
