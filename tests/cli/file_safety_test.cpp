// No command destroys or replaces a user's file by accident.
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::HasSubstr;

class FileSafety : public TinyRun {
 protected:
  void expect_kept(const std::string& command, const std::string& file, int status = 2) const {
    const std::string before = folder.read(file);
    const Outcome outcome = run(folder, command);
    EXPECT_EQ(outcome.status, status) << command << "\n" << outcome;
    EXPECT_TRUE(folder.read(file) == before) << command;
  }

  // Starts the command, runs `meanwhile` once `file` has contents, and waits for the end.
  Outcome disturb(const std::string& command, const std::string& file,
                  const std::string& meanwhile) const {
    return run(folder, "env --default-signal " + command + " & job=$!; until [[ -s " + file +
                           " ]]; do kill -0 $job || exit 99; sleep 0.01; done; " + meanwhile +
                           "; wait $job");
  }

  const std::string best = "m_best.safetensors";
  const std::string translate = "onmt-translate -model m -src valid.en -threads 1 ";
  const std::string endless = train + "-save_model m -end_epoch 0 -save_every_epochs 0 ";
};

TEST_F(FileSafety, NoOutputMayNameAnInputOrAModel) {
  succeed(train + "-save_model m -end_epoch 1; cp " + best + " other.bin; ln valid.en link.en");
  folder.write("job.yml", "model: m\nsrc: valid.en\n");
  for (const std::string flag : {"-output ", "-save_config ", "-log_file ", "-save_attention "}) {
    for (const std::string file : {"m_best.safetensors", "other.bin", "data-train.onmt", "link.en"})
      expect_kept(std::string(translate).append(flag).append(file), file);
    expect_kept("onmt-translate -config job " + flag + "job.yml", "job.yml");
  }
  for (const std::string file : {"train.de", "tiny.yml"})
    expect_kept(translate + "-save_config " + file, file);
  expect_kept(
      "onmt-preprocess -train_src - -train_tgt train.de -src_vocab_size 9 -save_data x -log_file "
      "train.en < train.en",
      "train.en");
  expect_kept("onmt-translate -model m -src - -output valid.en < valid.en", "valid.en");
  expect_kept(translate + "-output - >> valid.en", "valid.en");
  expect_kept(train + "-save_model n -log_file data-train.onmt", "data-train.onmt");
  expect_kept(train + "-save_model n -train_from m -metrics_file " + best, best);
  expect_kept(preprocess + " -src_vocab data.src.dict -save_data data", "data.src.dict");
}

TEST_F(FileSafety, TwoOutputsMayNotShareAName) {
  succeed(train + "-save_model m -end_epoch 1");
  for (const std::string& command : {translate + "-output o -log_file ./o",
                                     train + "-save_model n -metrics_file n_report.html"}) {
    const Outcome outcome = run(folder, command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("Two outputs")) << command;
  }
}

TEST_F(FileSafety, ARunKeepsItsOriginAndTheUsersFilesOfLikeNames) {
  succeed(train + "-save_model n -end_epoch 1");
  expect_kept(train + "-save_model n -train_from n -overwrite", "n_best.safetensors");
  folder.write("u_summary.json", "mine");
  expect_kept(train + "-save_model u", "u_summary.json");
  folder.write("m.lock", "mine");
  expect_kept(train + "-save_model m -end_epoch 1", "m.lock", 0);
}

TEST_F(FileSafety, ClosedStandardStreamsLeaveTheOutputsClean) {
  expect_kept(preprocess + " -subword none -save_data data 2>&-", "data-train.onmt", 0);
  succeed(train + "-save_model m -end_epoch 1; " + translate + "-output out");
  expect_kept(translate + "-output out <&- >&- 2>&-", "out", 0);
  EXPECT_NE(run(folder, translate + "-output - >&-").status, 0);
}

TEST_F(FileSafety, OutputsNamedGzOrZstAreCompressed) {
  succeed(train + "-save_model m -end_epoch 2 -metrics_file metrics.gz -log_file log.zst");
  EXPECT_THAT(succeed("gzip -dc metrics.gz").out, HasSubstr(R"("epoch":2)"));
  EXPECT_THAT(succeed("onmt-tokenize -mode space -input log.zst").out, HasSubstr("Training ends"));
  const std::string plain = succeed(translate + "-output -").out;
  EXPECT_EQ(succeed(translate + "-output o.GZ; gzip -dc < o.GZ").out, plain);
  EXPECT_EQ(succeed(translate + "-output o.zst; onmt-tokenize -mode space -input o.zst").out,
            plain);
  EXPECT_THAT(folder.read("o.zst"), ::testing::StartsWith("\x28\xB5\x2F\xFD"));
  expect_refusal("onmt-model release m -output_model m.gz", "Name a plain file");
}

TEST_F(FileSafety, AutoResumeKeepsABestModelThatHasNoCheckpoint) {
  succeed(train + "-save_model m -end_epoch 4; rm m_checkpoint* m_epoch*");
  expect_kept(train + "-save_model m -auto_resume -rnn_size 16", best);
  expect_kept(train + "-save_model m -auto_resume -train_steps 1", best, 0);
}

TEST_F(FileSafety, AutoResumeRefusesOtherDataAndContinueKeepsTheOldBest) {
  succeed(train + "-save_model m -end_epoch 2 -auto_resume");
  const std::string first = folder.read(best);
  succeed(
      "onmt-preprocess -vocab_from m -train_src valid.en -train_tgt valid.de -valid_src "
      "valid.en -valid_tgt valid.de -save_data data");
  expect_kept(train + "-save_model m -end_epoch 9 -auto_resume", best);
  expect_kept(train + "-save_model m -train_from m -continue", best);  // It would train nothing.
  succeed(train + "-save_model m -train_from m -continue -end_epoch 9");
  EXPECT_TRUE(succeed("cat m_best.*.safetensors").out == first);
}

TEST_F(FileSafety, OverwriteRemovesNothingUntilItsFirstCheckpointIsSafe) {
  succeed(train + "-save_model m -end_epoch 2");
  const std::string before = succeed("cksum m_*").out;
  const std::string limit = std::to_string(folder.read("m_checkpoint.safetensors").size() / 1024);
  const Outcome outcome =
      run(folder, "ulimit -f " + limit + "; " + train + "-save_model m -seed 7 -overwrite");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(succeed("cksum m_*").out, before);
}

TEST_F(FileSafety, OverwriteReplacesALinkAndNotTheModelBehindIt) {
  succeed(train + "-save_model m -end_epoch 1; mv " + best + " kept; ln -s kept " + best);
  expect_kept(train + "-save_model m -end_epoch 1 -seed 7 -overwrite", "kept", 0);
  EXPECT_FALSE(folder.read(best) == folder.read("kept"));
}

TEST_F(FileSafety, AnotherMetricKeepsTheBestModelAndTheBestEpoch) {
  succeed(train + "-save_model m -end_epoch 3 -keep_checkpoint 1");
  const std::string best_epoch = succeed("ls m_epoch* | head -n 1").out;
  expect_kept(train +
                  "-save_model m -train_from m -continue -end_epoch 5 -validation_metric loss "
                  "-learning_rate 0.4",
              best, 0);
  EXPECT_THAT(succeed("ls m_epoch*").out, HasSubstr(best_epoch));
}

TEST_F(FileSafety, AModelThatIsCopiedOverEndsTheTranslationWithAMessage) {
  succeed(train + "-save_model m -end_epoch 1; " + train + "-save_model n -end_epoch 1 -seed 7");
  succeed("cp " + best + " original");
  const auto with = [&](const std::string& change) {
    return run(folder, "cp original " + best +
                           "; rm -f out; { head -n 1 valid.en; until [[ -s out "
                           "]]; do sleep 0.01; done; " +
                           change + " " + best +
                           "; cat valid.en; } | "
                           "onmt-translate -model m -src - -output - -threads 1 > out");
  };
  for (const char* change : {"cp n_best.safetensors", "truncate -s 0"}) {
    const Outcome outcome = with(change);
    EXPECT_EQ(outcome.status, 1) << change << "\n" << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("overwritten while it was in use"));
    EXPECT_EQ(lines_of(folder.read("out")).size(), 1);
  }
  for (const char* harmless : {"touch", "cp n_best.safetensors new; mv new"})
    EXPECT_EQ(with(harmless).status, 0) << harmless;
}

TEST_F(FileSafety, ADataSetThatIsCopiedOverEndsTheTrainingWithAMessage) {
  succeed(
      "onmt-preprocess -vocab_from data -train_src valid.en -train_tgt valid.de -valid_src "
      "valid.en -valid_tgt valid.de -save_data other");
  const Outcome outcome =
      disturb(endless, "m_checkpoint.safetensors", "cp other-train.onmt data-train.onmt");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("overwritten while it was in use"));
  succeed(translate + "-output -");
}

TEST_F(FileSafety, AHangUpSavesACheckpointUnlessItIsIgnored) {
  const std::string command = endless + "-auto_resume -report_every 1 -metrics_file ";
  const Outcome outcome = disturb(command + "first", "first", "kill -HUP $job");
  EXPECT_EQ(outcome.status, 129) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("Stopped by SIGHUP, after saving"));
  EXPECT_EQ(
      disturb("nohup " + command + "second", "second", "kill -HUP $job; sleep 0.1; kill -USR2 $job")
          .status,
      140);
}

TEST_F(FileSafety, HundredsOfInputFilesNeedFewDescriptors) {
  succeed(
      "mkdir p; for i in {100..299}; do echo page $i > p/$i.en; echo Seite $i > p/$i.de; done; "
      "cat p/*.en > all.en; cat p/*.de > all.de; ulimit -n 64; "
      "onmt-preprocess -train_src p/*.en -train_tgt p/*.de -save_data parts && "
      "onmt-preprocess -train_src all.en -train_tgt all.de -save_data whole");
  EXPECT_TRUE(folder.read("parts-train.onmt") == folder.read("whole-train.onmt"));
}

TEST_F(FileSafety, ADataSetAndItsVocabulariesChangeTogetherOrNotAtAll) {
  const std::string command =
      " | onmt-preprocess -train_src - -train_tgt more.de -subword none -save_data data";
  // More than a pipe holds, so that the outputs are open before the input ends.
  succeed("for l in en de; do for i in {1..200}; do cat train.$l; done > more.$l; done");
  succeed("mkdir disk; mv data-train.onmt disk; ln -s disk/data-train.onmt .");
  expect_kept("{ cat more.en; mv disk away; }" + command, "data.tgt.dict", 1);
  succeed("mv away disk");
  expect_kept("{ cat more.en; rm data.tgt.dict; mkdir data.tgt.dict; }" + command,
              "data-train.onmt", 1);
}

}  // namespace
}  // namespace onmt::testing
