// What the programs choose when they are given nothing but file names.
#include <fmt/format.h>

#include "onmt/data/corpora.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Defaults : public TinyRun {
 protected:
  Dataset prepared(const std::string& flags = "") const {
    succeed(preprocess + " -save_data d " + flags);
    return Dataset(folder.path("d"));
  }

  std::string plan(const std::string& flags = "") const {
    return succeed("onmt-train -data d -save_model m -dry_run -threads 1 " + flags).err;
  }

  void write_memory(const std::string& name, const std::string& target,
                    const std::string& tag = "") const {
    std::string units;
    for (int i = 0; i < 30; ++i)
      units += fmt::format(
          R"(<tu><tuv xml:lang="en"><seg>{0}page {1}</seg></tuv><tuv xml:lang="{2}"><seg>{2} {1}</seg></tuv></tu>)",
          tag, i, target);
    folder.write(name, R"(<tmx><header srclang="en"/><body>)" + units + "</body></tmx>");
  }
};

TEST_F(Defaults, SubwordsAreSharedWithinAScriptAndNoCharacterIsUnknown) {
  succeed("sed -i '1s/$/ 5€ 😀/' valid.en");
  const Dataset data = prepared();
  EXPECT_TRUE(data.source_codec().tokenizer().has_subwords());
  EXPECT_TRUE(data.shares_vocabulary());
  for (const TokenId id : data.valid().source(0)) EXPECT_NE(id, kUnknown);
  EXPECT_FALSE(prepared("-share_vocab false").shares_vocabulary());

  succeed("for f in train valid; do sed -i 's/[a-mA-M]/京/g; s/[n-zN-Z]/と/g; s/ //g' $f.en; done");
  EXPECT_FALSE(prepared().shares_vocabulary());
}

TEST_F(Defaults, WordsStayWhereAnOptionOrTheTextImpliesThem) {
  for (const char* flags : {"-src_vocab_size 300000 -tgt_vocab_size 120000", "-tok_src_mode space",
                            "-tgt_words_min_frequency 1", "-src_vocab data.src.dict"}) {
    EXPECT_THAT(succeed(preprocess + " -save_data d " + flags).err, HasSubstr("No subwords"))
        << flags;
    EXPECT_FALSE(Dataset(folder.path("d")).target_codec().tokenizer().has_subwords()) << flags;
  }
  EXPECT_THAT(plan(), HasSubstr("Recipe: opennmt, because the data is words"));
  succeed("sed -i 's/en /@@ en /' train.de");
  EXPECT_THAT(succeed(preprocess + " -save_data d").err, HasSubstr("already split into subwords"));
}

TEST_F(Defaults, TheLengthLimitFollowsTheCorpus) {
  const auto pairs_kept = [&](int long_lines) {
    std::string text;
    for (int line = 0; line < 200; ++line)
      text += fmt::format(
          "{}\n", fmt::join(std::vector<std::string>(line < long_lines ? 400 : 200, "a"), " "));
    folder.write("train.en", text);
    folder.write("train.de", text);
    return prepared().train_size();
  };
  EXPECT_EQ(pairs_kept(1), 199);
  EXPECT_EQ(pairs_kept(10), 200);
}

TEST_F(Defaults, ARealTranslationMemoryKeepsItsPairs) {
  const std::string memory = shared_data_path("formats/tico19.en-fr.tmx.gz");
  if (memory.empty()) GTEST_SKIP() << "../shared/data is absent";
  succeed("onmt-preprocess -save_data d -train " + memory);
  const Dataset data(folder.path("d"));
  EXPECT_GT(data.train_size() + data.valid().size(), 0.98 * 3071);
}

TEST_F(Defaults, LanguageTagsStayWhole) {
  succeed("sed -i '1~2s/^/>>fr<< /; 2~2s/^/>>de<< /' train.en valid.en");
  const Dataset data = prepared();
  EXPECT_EQ(data.source_codec().vocabulary().token(data.valid().source(0)[0]), ">>fr<<");
  EXPECT_EQ(data.target_codec().language(), "mul");
  EXPECT_TRUE(data.shares_vocabulary());
}

TEST_F(Defaults, ModelsKnowTheirLanguages) {
  succeed(train + "-save_model m -end_epoch 1");
  EXPECT_THAT(succeed("onmt-model info m").out,
              AllOf(HasSubstr("language: en"), HasSubstr("language: de")));
  EXPECT_EQ(prepared("-tgt_lang ZH_tw").target_codec().language(), "zh-TW");
  EXPECT_THAT(succeed("onmt-score valid.de -hyp valid.de -model d").out, HasSubstr("tok:zh"));
  EXPECT_THAT(succeed("cp valid.de r.ja; onmt-score r.ja -hyp r.ja").out, HasSubstr("tok:char"));

  folder.write("a.po", "msgid \"\"\nmsgstr \"Language: pt_BR\\n\"\n\nmsgid \"a\"\nmsgstr \"b\"\n");
  EXPECT_THAT(succeed("onmt-preprocess -train a.po -valid a.po -save_data p").err,
              HasSubstr("from en to pt-BR"));
}

TEST_F(Defaults, CorporaOfDifferentPairsAreMergedOnlyIfTagged) {
  write_memory("de.tmx", "de");
  write_memory("at.tmx", "de-AT");
  write_memory("fr.tmx", "fr");
  succeed("onmt-preprocess -train de.tmx at.tmx -save_data german");
  succeed("onmt-preprocess -train fr.tmx -save_data french; cp train.de train.fr");
  expect_refusal("onmt-preprocess -train de.tmx fr.tmx -save_data x", "from en to fr");
  expect_refusal(
      "onmt-preprocess -train_src train.en train.en -train_tgt train.de train.fr -save_data x",
      "from en to fr");
  succeed("onmt-preprocess -train de.tmx fr.tmx -tgt_lang mul -save_data untagged");
  expect_refusal("onmt-train -data german french -save_model m", "one language pair");
  write_memory("de.tmx", "de", "&gt;&gt;de&lt;&lt; ");
  write_memory("fr.tmx", "fr", "&gt;&gt;fr&lt;&lt; ");
  succeed("onmt-preprocess -train de.tmx fr.tmx -save_data both");

  succeed("onmt-preprocess -train de.tmx -save_data german");
  for (const std::string flags : {"", "-vocab_from german"}) {
    succeed("onmt-preprocess -train fr.tmx -save_data french " + flags);
    const Corpora mixed({folder.path("german"), folder.path("french")});
    const auto& [source, target] = mixed.first().codecs();
    EXPECT_EQ(source.vocabulary().token(mixed.all()[1].train_pairs(0, 1)[0].source[0]), ">>fr<<")
        << flags;
    EXPECT_EQ(target.language(), "mul") << flags;
  }
}

TEST_F(Defaults, TheRecipeIsNamedExplainedAndAdjustedByFlags) {
  prepared();
  EXPECT_THAT(plan(), AllOf(HasSubstr("Recipe: quick, because 48 pairs are a small corpus"),
                            HasSubstr("Estimated time")));
  for (const char* flags : {"-optim sgd", "-dropout 0", "-start_decay_at 3", "-end_epoch 0",
                            "-fix_word_vecs_dec", "-global_attention general"})
    EXPECT_THAT(plan(flags), HasSubstr("Recipe: quick")) << flags;
  EXPECT_THAT(plan("-attention_dropout 0.2"), HasSubstr("Recipe: multi30k-transformer"));
  EXPECT_THAT(plan("-layers 1"), HasSubstr("Recipe: opennmt, because -layers is given"));
  folder.write("vectors", "the 1 2\nA 3 4\n");
  const Outcome vectors =
      run(folder, "onmt-train -data d -save_model m -pre_word_vecs_enc vectors");
  EXPECT_EQ(vectors.status, 2);
  EXPECT_THAT(vectors.err, HasSubstr("-subword none"));
}

TEST_F(Defaults, ALargeCorpusGetsATransformerUnlessTimeIsShort) {
  const std::string line = fmt::format("{}", fmt::join(std::vector<std::string>(200, "a"), " "));
  for (const char* name : {"train.en", "train.de"})
    folder.write(name, fmt::format("{}\n", fmt::join(std::vector(2100, line), "\n")));
  prepared();
  const std::string five_times = "onmt-train -data d d d d d -save_model m -dry_run -threads 1 ";
  EXPECT_THAT(succeed(five_times).err, HasSubstr("Recipe: transformer-small"));
  EXPECT_THAT(succeed(five_times + "-time_limit 60").err, HasSubstr("Recipe: quick"));
  EXPECT_THAT(succeed(five_times + "-time_limit 60 -auto_resume").err,
              HasSubstr("Recipe: transformer-small"));
  EXPECT_THAT(succeed(five_times + "-time_limit 9000-00:00:00").err,
              HasSubstr("Recipe: transformer-medium"));
}

TEST_F(Defaults, AResumedRunKeepsItsRecipeAndPrecision) {
  prepared();
  const std::string command = "onmt-train -data d -save_model m -auto_resume -html_report false ";
  succeed(command + "-train_steps 1 -precision fp32 -max_batch_size 2");
  const std::string log = succeed(command + "-train_steps 2").err;
  EXPECT_THAT(log, AllOf(HasSubstr("AdamW"), Not(HasSubstr("int16")), Not(HasSubstr("Recipe:"))));
}

TEST_F(Defaults, OpenNmtsRecipeHoldsTheValuesOfARunWithoutOne) {
  const auto values = [&](const std::string& flags) {
    return succeed(
               "onmt-train -data data -save_model m -overwrite -train_steps 1 -html_report false "
               "-rnn_size 8 -word_vec_size 8 " +
               flags + " && onmt-model info m_checkpoint.safetensors")
        .out;
  };
  EXPECT_EQ(values("-config opennmt"), values(""));
}

TEST_F(Defaults, AFlagNeverMakesARecipesOtherValuesAnError) {
  prepared("-share_vocab false");
  for (const char* flags :
       {"transformer-base -dropout 0", "transformer-tiny -warmup_steps 0",
        "transformer-tiny -optim sgd", "transformer-tiny -rnn_size 50", "quick -rnn_size 33",
        "quick -enc_layers 3", "quick -word_vec_size 20", "quick -encoder_type transformer",
        "quick -model_type lm", "multi30k-transformer -encoder_type rnn -decoder_type rnn"})
    EXPECT_THAT(plan(std::string("-config ") + flags), HasSubstr("does not go with")) << flags;
  expect_refusal("onmt-train -data d -save_model m -config quick -heads 2", "has no effect");
}

}  // namespace
}  // namespace onmt::testing
