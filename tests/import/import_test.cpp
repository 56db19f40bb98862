// The fixtures and their scores are the peers' own: see tests/reference/peers.
#include <gmock/gmock.h>

#include <filesystem>

#include "onmt/device/device.h"
#include "onmt/import/import_model.h"
#include "onmt/import/pickle.h"
#include "onmt/models/model.h"
#include "onmt/models/model_file.h"
#include "onmt/text/subword_sampler.h"
#include "onmt/translate/text_job.h"
#include "onmt/translate/word_alignment.h"
#include "tests/base/refusal.h"
#include "tests/support/process.h"

namespace onmt::testing {
namespace {

using ::testing::HasSubstr;

class Import : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::copy(source_path("tests/fixtures/import"), folder.path(),
                          std::filesystem::copy_options::recursive);
  }

  auto importing(const std::string& name, const ImportedTextOptions& text = {}) const {
    return [=, this] {
      import_model({.model = folder.path(name), .output = {folder.path("m"), true}, .text = text});
    };
  }

  Codec source_codec() const { return Codec::load(Archive(folder.path("m")), "source"); }

  // Replaces the first `from` that follows `after`.
  void edit(const std::string& name, std::string_view from, std::string_view to,
            std::string_view after = "") const {
    std::string bytes = folder.read(name);
    folder.write(name, bytes.replace(bytes.find(from, bytes.find(after)), from.size(), to));
  }

  void expect_scores(const std::string& name, const std::string& sources) const {
    const auto cpu = open_cpu(1);
    const auto model = ModelFile(folder.path("m")).load(*cpu);
    Context ctx(*cpu, Context::Mode::inference);
    const std::vector<std::string> expected = lines_of(folder.read(name + ".expected"));
    ASSERT_EQ(expected.size(), 3);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const auto source = model->source_codec().encode(lines_of(folder.read(sources))[i]).ids;
      auto target = model->target_codec().encode(lines_of(folder.read("test.tgt"))[i]).ids;
      // OpenNMT-py takes the target's empty prefix and suffix for tokens.
      if (const TokenId empty = model->target_codec().vocabulary().id(" "); empty != kUnknown) {
        target.insert(target.begin(), empty);
        target.push_back(empty);
      }
      const TokenPair pair{source, target};
      EXPECT_NEAR(score_pairs(ctx, *model, {&pair, 1})[0].log_prob, std::stod(expected[i]), 1e-3)
          << name << ", line " << i + 1;
    }
  }

  ScratchFolder folder;
};

TEST_F(Import, CheckpointsScorePairsAsOpenNmtPyDoes) {
  for (const std::string name :
       {"v3-lstm", "v3-gru", "v3-transformer", "v3-rotary", "v2-transformer"}) {
    importing(name + ".pt")();
    expect_scores(name, "test.src");
  }
  importing("v1-lstm.pt", {.src = {folder.path("joint.spm")}})();
  expect_scores("v1-lstm", "test.src");
}

TEST_F(Import, AMarianFolderScoresPairsAsTransformersDoes) {
  importing("marian")();
  expect_scores("marian", "marian.src");
  EXPECT_THAT(to_yaml(ModelFile(folder.path("m")).decoding()), HasSubstr("beam_size: 4"));
}

TEST_F(Import, ImportedModelsTranslateAndFineTune) {
  for (const std::string name : {"marian", "v3-gru.pt"}) {
    const Outcome outcome = run(folder, "rm -rf run; mkdir run && cd run && onmt-model import ../" +
                                            name + R"( -output_model m &&
        onmt-preprocess -vocab_from m -train_src ../test.src -train_tgt ../test.tgt \
            -valid_src ../test.src -valid_tgt ../test.tgt -save_data d &&
        onmt-train -data d -train_from m -save_model tuned -train_steps 2 -learning_rate 0.01 &&
        onmt-translate -model tuned -src ../test.src -output - -replace_unk)");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(lines_of(outcome.out).size(), 3);
  }
}

TEST_F(Import, WhatIsNotYetImportedIsRefusedWithTheCommand) {
  for (const std::string name : {"v3-lstm.pt", "v1-lstm.pt"})
    EXPECT_THAT([&] { return ModelFile(folder.path(name)); }, IsRefusedWith("onmt-model import"));
}

TEST_F(Import, FineTuningFollowsItsRuleAndTakesNewSubwords) {
  importing("marian")();
  const Outcome prepared = run(folder,
                               "onmt-preprocess -vocab_from m -train_src test.src -train_tgt "
                               "test.tgt -valid_src test.src -valid_tgt test.tgt -save_data d");
  ASSERT_EQ(prepared.status, 0) << prepared;
  const std::string tune = "onmt-train -data d -train_from m -train_steps 1 -save_model ";
  EXPECT_THAT(run(folder, tune + "a").err, HasSubstr("Optim Adam"));
  const Outcome merged = run(folder, tune + "b -update_vocab merge && onmt-model average m b");
  EXPECT_EQ(merged.status, 0) << merged;
  EXPECT_THAT(run(folder, tune + "c -config quickstart").err, HasSubstr("Leave out -config"));
}

TEST_F(Import, APrefixLeavesAnEmptyLineEmpty) {
  importing("v3-transformer.pt")();
  EXPECT_EQ(source_codec().encode("Bett").tokens.at(0), "<2en>");
  EXPECT_THAT(source_codec().encode(" ").ids, ::testing::IsEmpty());
  EXPECT_THAT(importing("v3-transformer.pt", {.src_prefix = "<2fr>"}), IsRefusedWith("'<2fr>'"));
}

TEST_F(Import, SubwordSamplingKeepsALanguageTagWhole) {
  importing("marian")();
  const std::vector<TokenId> ids = source_codec().encode(">>eng<< den Nachbarn").ids;
  ASSERT_EQ(source_codec().vocabulary().token(ids.at(0)), ">>eng<<");
  Random random(1);
  std::vector<TokenId> sampled;
  SubwordSampler(source_codec(), 0.1).sample(ids, random, sampled);
  EXPECT_EQ(sampled.at(0), ids[0]);
}

TEST_F(Import, ALanguageTagHoldsForEverySentenceOfItsText) {
  importing("marian")();
  const Codec source = source_codec();
  const PassageOptions passage{.splits_sentences = true, .protect = {.tags = true}};
  const TextJob job(" >>eng<< Er <b>liest</b>. Sie liest.", source, {.passage = passage}, 0);
  ASSERT_EQ(job.segments().size(), 2);
  EXPECT_EQ(job.segments()[0].source.ids, source.encode(">>eng<< Er liest.").ids);
  const Segment& second = job.segments()[1];
  EXPECT_EQ(second.source.ids, source.encode(">>eng<< Sie liest.").ids);

  // Terms and alignments count in a sentence without the tag.
  auto places = find_tokens(source.encode("Sie liest.").tokens, "Sie liest.", source.tokenizer());
  places.insert(places.begin(), TextSpan{});
  EXPECT_EQ(find_tokens(second.source.tokens, second.sentence.text, source.tokenizer()), places);

  const JobOptions unsplit{.passage = {.protect = {.urls = true}}};
  const TextJob lines("Ja.\n>>eng<< Er liest.\nSie liest.", source, unsplit, 0);
  EXPECT_EQ(lines.segments().at(0).source.ids, source.encode("Ja.").ids);
  EXPECT_EQ(lines.segments().at(1).source.ids, job.segments()[0].source.ids);
  EXPECT_EQ(lines.segments().at(2).source.ids, second.source.ids);

  const TextJob quotation(">>Er liest<<", source, unsplit, 0);
  EXPECT_EQ(quotation.segments().at(0).sentence.text, ">>Er liest<<");
}

TEST_F(Import, AMarianPrefixIsTheTagOfTextsThatHaveNone) {
  importing("marian")();
  const std::vector<TokenId> tagged = source_codec().encode(">>eng<< Er liest.").ids;
  importing("marian", {.src_prefix = ">>eng<<"})();
  EXPECT_EQ(source_codec().encode("Er liest.").ids, tagged);
  EXPECT_EQ(source_codec().encode(">>eng<< Er liest.").ids, tagged);
}

TEST_F(Import, AnUnknownLanguageTagIsAnsweredWithTheKnownOnes) {
  EXPECT_THAT(importing("marian", {.src_prefix = ">>en<<"}), IsRefusedWith("one of >>eng<<."));
  importing("marian")();
  EXPECT_THAT(run(folder, "onmt-translate -model m -src - -max_sent_length 2", ">>en<< Er\n").err,
              HasSubstr("no language tag '>>en<<'. Use one of >>eng<<."));
}

TEST_F(Import, AsksForASubwordModelThatIsGone) {
  std::filesystem::remove(folder.path("joint.spm"));
  EXPECT_THAT(importing("v3-lstm.pt"), IsRefusedWith("joint.spm", "-src_subword_model"));
  importing("v3-lstm.pt", {.pretokenized = true})();
  EXPECT_THAT(source_codec().encode("▁ ab").tokens, ::testing::ElementsAre("▁", "ab"));
}

TEST_F(Import, RefusesByNameWhatItCannotRepresent) {
  edit("v1-lstm.pt", "LSTM", "SRU2");
  EXPECT_THAT(importing("v1-lstm.pt"), IsRefusedWith("v1-lstm.pt", "-rnn_type SRU2"));
  edit("v1-lstm.pt", "\x89X", "\x88X", "copy_attn");
  EXPECT_THAT(importing("v1-lstm.pt"), IsRefusedWith("-copy_attn True"));

  edit("marian/model.safetensors", "final_logits_bias", "final_logits_gain");
  EXPECT_THAT(importing("marian"), IsRefusedWith("the tensor 'final_logits_gain'"));
  edit("marian/config.json", "swish", "mish");
  EXPECT_THAT(importing("marian"), IsRefusedWith("activation_function \"mish\""));
  EXPECT_THAT(importing("marian", {.pretokenized = true}), IsRefusedWith("its own tokenizers"));
  EXPECT_FALSE(std::filesystem::exists(folder.path("m")));
}

TEST_F(Import, NoticesDamage) {
  for (const std::string name : {"v1-lstm.pt", "v3-lstm.pt"}) {
    const std::string bytes = folder.read(name);
    for (const std::size_t size : {std::size_t(40), bytes.size() / 2, bytes.size() - 30}) {
      folder.write("cut.pt", bytes.substr(0, size));
      EXPECT_THAT(importing("cut.pt"), IsRefusedWith("cut.pt' is damaged", "cut short"));
    }
  }
  edit("v3-lstm.pt", "LSTM", "lstm");
  EXPECT_THAT(importing("v3-lstm.pt"), IsRefusedWith("data.pkl", "checksum"));
  EXPECT_THAT(importing("test.src"), IsRefusedWith("not a file of PyTorch's"));
}

TEST_F(Import, APickleThatCallsTheShellIsOnlyData) {
  const std::string command = "touch " + folder.path("ran");
  const std::string pickle = "cos\nsystem\n\x8C" + (char(command.size()) + command) + "\x85R.";
  std::string_view bytes = pickle;
  Pickles pickles("p");
  const PickleValue& call = pickles.read(bytes);
  EXPECT_EQ(call.text, "system");
  EXPECT_EQ(call.at(0).text, command);
  EXPECT_FALSE(std::filesystem::exists(folder.path("ran")));
}

TEST(Pickle, NestingCostsNoStack) {
  const std::string pickle = "N" + std::string(300'000, '\x85') + ".";
  std::string_view bytes = pickle;
  EXPECT_EQ(Pickles("p").read(bytes).items.size(), 1);
}

}  // namespace
}  // namespace onmt::testing
