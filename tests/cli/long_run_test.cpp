#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "onmt/io/archive.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

class LongRun : public TinyRun {
 protected:
  nlohmann::json summary(const std::string& prefix) const {
    return nlohmann::json::parse(folder.read(prefix + "_summary.json"));
  }
  bool are_equal(const std::string& a, const std::string& b) const {
    return folder.read(a + ".safetensors") == folder.read(b + ".safetensors");
  }
  std::vector<std::string> epoch_files() const {
    std::vector<std::string> names = folder.names();
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("m_epoch"); });
    return names;
  }
  void flip_a_byte(const std::string& name) const {
    std::string bytes = folder.read(name);
    bytes[bytes.size() / 2] ^= 1;
    folder.write(name, bytes);
  }

  // Starts `command`, waits for its first progress line, runs `action` on $pid, and waits for it.
  Outcome disturb(const std::string& command, const std::string& action) const {
    return run(
        folder,
        fmt::format("rm -f log; set -m; {} -report_every 1 -log_file log & pid=$!; "
                    "until grep -qs Iteration log; do kill -0 $pid || exit; sleep 0.01; done; "
                    "{}; wait $pid",
                    command, action));
  }

  const std::string endless =
      train +
      "-save_model m -end_epoch 0 -decay_method none -save_every_epochs 0 -learning_rate 0.001 ";
};

TEST_F(LongRun, KilledAgainAndAgainItEndsWithTheSameBits) {
  const Outcome outcome =
      run(folder, fmt::format("'{}' 12 data", source_path("tests/scenarios/kill_repeatedly.sh")));
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(LongRun, AutoResumeStartsContinuesAndThenDoesNothing) {
  succeed(train + "-save_model whole -end_epoch 3");
  succeed(train + "-save_model m -auto_resume -end_epoch 1");
  succeed(train + "-save_model m -auto_resume -end_epoch 3");
  EXPECT_TRUE(are_equal("m_checkpoint", "whole_checkpoint"));
  EXPECT_THAT(succeed(train + "-save_model m -auto_resume -end_epoch 3").err,
              AllOf(HasSubstr("nothing left to train"), Not(HasSubstr("Saving"))));
  EXPECT_EQ(summary("m")["status"], "finished");
  expect_refusal(train + "-save_model m -auto_resume -rnn_size 4", "cannot change");
}

TEST_F(LongRun, EachSignalSavesFirst) {
  int updates = 0;
  for (const auto& [name, status] :
       {std::pair{"TERM", 143}, std::pair{"INT", 130}, std::pair{"USR1", 138}}) {
    const Outcome outcome = disturb(endless + "-auto_resume", fmt::format("kill -{} $pid", name));
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_EQ(summary("m")["status"], "interrupted");
    EXPECT_GT(summary("m")["updates"], updates);
    updates = summary("m")["updates"];
    EXPECT_THAT(Archive(folder.path("m_checkpoint.safetensors")).metadata("state"),
                HasSubstr(fmt::format("\nupdates: {}\n", updates)));
  }
}

TEST_F(LongRun, ATimeLimitEndsItCleanly) {
  succeed(endless + "-time_limit 0:00:01");
  EXPECT_EQ(summary("m")["status"], "time_limit");
  EXPECT_EQ(summary("m")["best_model"], "m_best.safetensors");
  expect_refusal(endless + "-time_limit 5min", "HH:MM:SS");
}

TEST_F(LongRun, ASecondRunOnThePrefixIsRefused) {
  const Outcome outcome = disturb(endless + "-auto_resume",
                                  endless + "-auto_resume 2> second; echo $? >> second; kill $pid");
  EXPECT_THAT(folder.read("second"), ContainsRegex("Another run is using -save_model m.*\n2\n"));
  EXPECT_EQ(outcome.status, 143);
}

TEST_F(LongRun, PruningKeepsTheBestThroughResumes) {
  const std::string command =
      train + "-save_model m -auto_resume -keep_checkpoint 2 -decay_method none ";
  succeed(command + "-end_epoch 6");
  succeed(command + "-end_epoch 14");
  const double best = summary("m")["best_score"];
  EXPECT_THAT(epoch_files(),
              ::testing::UnorderedElementsAre(HasSubstr("epoch13_"), HasSubstr("epoch14_"),
                                              HasSubstr(fmt::format("_{:.2f}.", best))));
}

TEST_F(LongRun, ADamagedCheckpointIsNamedAndTheOneBeforeIsUsed) {
  const std::string command = train + "-auto_resume -save_every 2 -save_every_epochs 0 ";
  succeed(command + "-save_model whole -train_steps 12 && " + command +
          "-save_model m -train_steps 6");
  flip_a_byte("m_checkpoint.safetensors");
  EXPECT_THAT(
      succeed(command + "-save_model m -train_steps 12").err,
      AllOf(HasSubstr("'m_checkpoint.safetensors' is damaged"), HasSubstr("after 4 updates")));
  EXPECT_TRUE(are_equal("m_checkpoint", "whole_checkpoint"));

  folder.write("m_checkpoint.safetensors", "");
  flip_a_byte("m_checkpoint.previous");
  expect_refusal(command + "-save_model m", "No checkpoint of 'm' is intact");
}

TEST_F(LongRun, ADiskThatFillsLaterLeavesEarlierFilesWhole) {
  succeed(train + "-save_model m -end_epoch 1");
  const Outcome outcome =
      disturb(endless + "-auto_resume 2> >(cat >&2)", "prlimit --pid $pid --fsize=60000");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(summary("m")["status"], "failed");
  EXPECT_THAT(summary("m")["reason"].get<std::string>(), HasSubstr("earlier files are whole"));
  EXPECT_THAT(succeed(train + "-save_model m -auto_resume -train_steps 1").err,
              Not(HasSubstr("damaged")));
  EXPECT_THAT(folder.names(), Not(Contains(HasSubstr(".tmp"))));
}

TEST_F(LongRun, OverwritingRemovesTheOldRunOnlyOnceTheNewOneSaves) {
  succeed(train + "-save_model m -end_epoch 3");
  EXPECT_EQ(run(folder, train + "-save_model m -overwrite -optim sgd -learning_rate 1e30").status,
            1);
  EXPECT_EQ(epoch_files().size(), 3);
  succeed(train + "-save_model m -overwrite -end_epoch 1");
  EXPECT_EQ(epoch_files().size(), 1);
}

TEST_F(LongRun, ASkippedUpdateNamesItsLayerAndLinesAndCanBeReplayed) {
  const std::string command = train + "-save_model m -learning_rate 3e37 ";
  const Outcome outcome = run(folder, command);
  EXPECT_THAT(outcome.err, AllOf(ContainsRegex("Update 2 was not finite.* the output of "
                                               "[a-z_.0-9]+ is the first.*lines [0-9]+ [0-9]+"),
                                 HasSubstr("-replay_update 2")));
  EXPECT_EQ(summary("m")["status"], "failed");
  EXPECT_THAT(succeed(command + "-replay_update 2").err, HasSubstr("The weights are at fault"));
  EXPECT_THAT(succeed(command + "-replay_update 1").err, HasSubstr("did not recur"));
}

TEST_F(LongRun, DivergenceStopsTheRunOrRollsItBack) {
  succeed(train + "-save_model m -optim sgd -learning_rate 0.5 -end_epoch 1");
  const std::string checkpoint = folder.read("m_checkpoint.safetensors");
  const std::string wild =
      train + "-save_model m -auto_resume -optim sgd -learning_rate 64 -end_epoch 3 ";
  const Outcome stopped = run(folder, wild);
  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.err, AllOf(HasSubstr("diverged"), HasSubstr("-max_rollbacks")));
  EXPECT_TRUE(folder.read("m_checkpoint.safetensors") == checkpoint);

  EXPECT_THAT(succeed(wild + "-max_rollbacks 10").err,
              AllOf(HasSubstr("Rolling back"), HasSubstr("LR 32.0")));
  EXPECT_EQ(summary("m")["epochs"], 3);
}

TEST_F(LongRun, ADryRunPrintsThePlanAndWritesNothing) {
  const std::vector<std::string> before = folder.names();
  EXPECT_THAT(succeed(train + "-save_model m -dry_run").err,
              ContainsRegex("Memory plan: weights [0-9]+ \\+ optimiser"));
  EXPECT_EQ(folder.names(), before);
  const Outcome refused = run(folder, train + "-save_model m -max_memory 1M");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("Even one pair at a time"));
}

TEST_F(LongRun, BatchesAreSplitToFitWithTheSameResult) {
  const std::string command = train +
                              "-optim sgd -learning_rate 0.1 -rnn_size 2 -word_vec_size 20000 "
                              "-dropout_input -max_batch_size 48 -train_steps 2 ";
  succeed(command + "-save_model whole");
  const int planned = summary("whole")["planned_memory_mib"];
  EXPECT_THAT(succeed(command + fmt::format("-save_model m -max_memory {}M", planned - 100)).err,
              HasSubstr("are run in parts"));
  EXPECT_LE(summary("m")["planned_memory_mib"], planned - 100);
  const auto weights = [&](const std::string& prefix) {
    const Archive archive(folder.path(prefix + "_best.safetensors"));
    const auto values = archive.array<float>("decoder.feed_weight");
    return std::vector(values.begin(), values.end());
  };
  EXPECT_THAT(weights("m"), Pointwise(FloatNear(1e-5), weights("whole")));
}

TEST_F(LongRun, ReportsMetricsAsJsonLinesAndForTensorBoard) {
  folder.write("metrics", "{\"cut\": ");
  succeed(train +
          "-save_model m -end_epoch 1 -report_every 3 -metrics_file metrics -tensorboard_log_dir "
          "board");
  const std::vector<std::string> lines = lines_of(folder.read("metrics"));
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(nlohmann::json::parse(lines[1])["update"], 3);
  EXPECT_EQ(nlohmann::json::parse(lines[3])["perplexity"], summary("m")["best_score"]);

  // The first record's length, 26, and that length's checksum, as TensorBoard's writer gives it.
  const std::string events = succeed("cat board/events.out.tfevents.*").out;
  EXPECT_EQ(events.substr(0, 12), std::string("\x1a\0\0\0\0\0\0\0\x12\x9b\xd8\x2d", 12));
  EXPECT_THAT(events, HasSubstr("validation/perplexity"));
}

}  // namespace
}  // namespace onmt::testing
