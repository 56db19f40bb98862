#include <fmt/core.h>

#include <filesystem>

#include "onmt/io/archive.h"
#include "tests/cli/tiny_run.h"
#include "tests/support/cuda.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

class Workers : public TinyRun {
 protected:
  std::vector<float> weights(const std::string& prefix) const {
    const Archive archive(folder.path(prefix + "_checkpoint.safetensors"));
    std::vector<float> all;
    for (const char* name : {"source_embedding", "target_embedding", "encoder.forward.0.bias",
                             "attention.memory_weight", "decoder.0.input_weight",
                             "generator.weight", "generator.bias"})
      for (const float value : archive.array<float>(name)) all.push_back(value);
    return all;
  }

  static std::string validation_in(const Outcome& outcome) {
    std::string found;
    for (const std::string& line : lines_of(outcome.err))
      if (line.find("] Validation ") != std::string::npos) found += line.substr(line.find(']'));
    return found;
  }

  // Six batches an epoch, so four workers have a short last update.
  void expect_same_as_one_worker(const std::string& launcher, const std::string& flags, int workers,
                                 const std::string& shared_flags = "") const {
    const Outcome one =
        succeed(recipe + fmt::format("-save_model one -overwrite -accum_count {} {}", workers,
                                     shared_flags));
    const Outcome many =
        succeed(launcher + recipe + "-save_model many -overwrite " + flags + " " + shared_flags);
    EXPECT_THAT(many.err, HasSubstr(fmt::format("one of {} workers", workers)));
    EXPECT_THAT(weights("many"), Pointwise(FloatNear(2e-5), weights("one"))) << workers;
    EXPECT_EQ(validation_in(many), validation_in(one));
  }

  // Open MPI leaks by design, and stays on this host.
  const std::string recipe =
      train +
      "-precision fp32 -optim sgd -learning_rate 0.5 -global_attention concat -dropout_input "
      "-end_epoch 2 -validation_metric bleu -beam_size 2 ";
};

class Mpi : public Workers {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << "this build has no MPI";
    Workers::SetUp();
  }

  // Sends a signal to rank 1 of an endless job.
  Outcome signal_rank_1(const std::string& signal) const {
    folder.write("rank.sh", "echo $$ > pid$OMPI_COMM_WORLD_RANK; exec \"$@\"");
    return run(
        folder,
        fmt::format(
            "{} -n 2 bash rank.sh {} -save_model m -auto_resume -end_epoch 0 -decay_method none "
            "-learning_rate 0.001 "
            "-keep_checkpoint 1 -worker_timeout 6 & job=$!; "
            "until test -e m_checkpoint.safetensors; do kill -0 $job || exit; sleep 0.05; done; "
            "kill -{} $(cat pid1); wait $job",
            mpirun, train, signal));
  }
};

TEST_F(Mpi, TwoAndFourRanksMatchOneWorker) {
  for (const int ranks : {2, 4})
    expect_same_as_one_worker(fmt::format("{} -n {} ", mpirun, ranks), "", ranks);
}

// As between hosts.
TEST_F(Mpi, RanksThatCannotShareMemoryMatchOneWorker) {
  expect_same_as_one_worker(mpirun + "--mca osc pt2pt -n 2 ", "", 2);
}

TEST_F(Mpi, SumsOfManyPiecesMatchOneWorker) {
  expect_same_as_one_worker(mpirun + "-n 3 ", "", 3, "-rnn_size 150");
}

TEST_F(Mpi, RanksDrawTheSameSamplesAsOneWorker) {
  expect_same_as_one_worker(mpirun + "-n 2 ", "", 2,
                            "-sample_vocab 180 -sampled_gradient 0.1 -shuffle_window 20");
}

TEST_F(Mpi, ARunResumesOnAnotherNumberOfWorkers) {
  succeed(recipe + "-save_model whole -accum_count 2");
  succeed(mpirun + "-n 2 " + recipe + "-save_model m -auto_resume -train_steps 2");
  succeed(recipe + "-save_model m -auto_resume -accum_count 2");
  EXPECT_THAT(weights("m"), Pointwise(FloatNear(2e-5), weights("whole")));
}

TEST_F(Mpi, RanksThatDifferAreRefusedAtTheStart) {
  succeed(preprocess + " -save_data other -seq_length 8");
  const auto refusal = [&](const std::string& second) {
    const Outcome outcome =
        run(folder,
            fmt::format("{} -n 1 {} -save_model m : -n 1 {} -save_model m", mpirun, train, second));
    EXPECT_EQ(outcome.status, 2) << outcome;
    return outcome.err;
  };
  EXPECT_THAT(refusal(train + "-seed 5"),
              HasSubstr("differ in -seed: rank 0 has 3435, and rank 1 has 5"));
  EXPECT_THAT(refusal("onmt-train -config tiny.yml -data other"), HasSubstr("the data's checksum"));
}

TEST_F(Mpi, RanksThatReadDifferentVectorsAreRefused) {
  folder.write("a", "the 1 2\n");
  folder.write("b", "the 1 3\n");
  const Outcome outcome = run(folder, fmt::format("{0} -n 1 {1} a : -n 1 {1} b", mpirun,
                                                  train + "-save_model m -pre_word_vecs_enc"));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("different word vectors"));
}

TEST_F(Mpi, ProcessesThatMpiDoesNotJoinAreRefused) {
  const Outcome outcome = run(folder,
                              "ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_btl=self "
                              "OMPI_MCA_ess_singleton_isolated=1 PMI_SIZE=2 " +
                                  train + "-save_model m");
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("2 ranks were launched, but MPI sees 1"));
}

TEST_F(Mpi, AStalledRankIsNamedAndEndsTheJob) {
  const Outcome outcome = signal_rank_1("STOP");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1 does not answer"));
  succeed(train + "-save_model m -auto_resume -train_steps 1");
}

TEST_F(Mpi, AKilledRankIsNamedAndEndsTheJob) {
  const Outcome outcome = signal_rank_1("KILL");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("rank 1 "));
}

TEST_F(Mpi, ASignalToOneRankSavesAndStopsAll) {
  const Outcome outcome = signal_rank_1("USR1");
  EXPECT_EQ(outcome.status, 138) << outcome;
  EXPECT_THAT(folder.read("m_summary.json"), HasSubstr("interrupted"));
  EXPECT_THAT(folder.read("m_report.html"), HasSubstr(">Stopped<"));
}

TEST_F(Mpi, AllRanksSkipAndStopTogether) {
  const Outcome outcome =
      run(folder, mpirun + "-n 2 " + train + "-save_model m -learning_rate 3e37");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Update 2 was not finite"), HasSubstr("diverged")));
}

class CudaWorkers : public Workers {
 protected:
  void SetUp() override {
    if (emulator_path().empty()) GTEST_SKIP() << "this build has no emulator";
    prepare_cuda();
    Workers::SetUp();
  }

  const std::string emulated =
      fmt::format("ONMT_CUDA_MODULE='{}' ONMT_EMULATOR_DEVICES=4 ", emulator_path());
};

TEST_F(CudaWorkers, TwoAndFourGpusMatchOneWorker) {
  expect_same_as_one_worker(emulated, "-gpuid 1,2", 2);
  expect_same_as_one_worker(emulated, "-gpuid 1 2 3 4 -cuda_graphs no", 4);
}

TEST_F(CudaWorkers, MuonWithAConsistencyLossRunsOnTwoGpus) {
  EXPECT_THAT(
      succeed(emulated + train +
              "-optim muon -consistency -train_steps 2 -gpuid 1 2 -report_every 1 -save_model m")
          .err,
      AllOf(HasSubstr("Optim Muon"), HasSubstr("Loss consistency")));
}

// Each bucket's sum must wait for the partial sums of its biases and gains.
TEST_F(CudaWorkers, TwoGpusInBf16MatchOne) {
  const std::string command = emulated + train +
                              "-encoder_type transformer -decoder_type transformer -heads 1 "
                              "-transformer_ff 8 -optim sgd -train_steps 1 ";
  succeed(command + "-gpuid 1 -accum_count 2 -save_model one");
  succeed(command + "-gpuid 1 2 -save_model two");
  const Archive one(folder.path("one_best.safetensors")), two(folder.path("two_best.safetensors"));
  for (const char* name :
       {"generator.bias", "decoder.0.self.norm.gain", "encoder.0.self.input.bias"})
    EXPECT_THAT(two.array<float>(name),
                ::testing::Pointwise(::testing::FloatNear(1e-6), one.array<float>(name)));
}

TEST_F(CudaWorkers, MpiStartsNcclBetweenProcesses) {
  if (!has_mpi()) GTEST_SKIP() << "this build has no MPI";
  expect_same_as_one_worker(emulated + mpirun + "-n 2 ", "-gpuid 3 4", 2);
}

TEST_F(CudaWorkers, AFailureOfOneThreadEndsThemAll) {
  succeed(train + "-save_model m -train_steps 1");
  const Outcome outcome = run(folder, emulated + train + "-save_model m -gpuid 1 2");
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("Rank 0: 'm_checkpoint.safetensors' is from an earlier run"));
}

// The emulator stops if memory is allocated while only some ranks have started a sum.
TEST_F(CudaWorkers, MemoryMayGrowWhileSumsArePending) {
  for (const char* gpus : {"1 2", "1 2 3 4 5 6 7 8"})
    succeed(emulated + "ONMT_EMULATOR_DEVICES=8 " + train +
            "-save_model m -overwrite -html_report false -fp16 -cuda_graphs no -max_batch_size 2 "
            "-train_steps 2 -gpuid " +
            gpus);
}

TEST_F(CudaWorkers, ADeadLinkOrAFailedRankEndsTheRunWithItsCause) {
  for (const char* gpus : {"1 2", "1 2 3 4 5 6 7 8"})
    for (const auto& [fault, cause] :
         {std::pair{"dead_link", "The link between the GPUs has failed: unhandled system error"},
          {"failed_rank", "too many resources requested"}}) {
      const Outcome outcome =
          run(folder, fmt::format("{} ONMT_EMULATOR_DEVICES=8 ONMT_EMULATOR_FAULT={} timeout -s "
                                  "KILL 120 {} -save_model m "
                                  "-overwrite -cuda_graphs no -max_batch_size 1 -gpuid {}",
                                  emulated, fault, train, gpus));
      EXPECT_EQ(outcome.status, 1) << outcome;
      EXPECT_THAT(outcome.err, HasSubstr(cause)) << gpus;
    }
}

TEST_F(CudaWorkers, TranslationOnTwoGpusKeepsTheOrder) {
  succeed(train + "-save_model m -end_epoch 1");
  const std::string command = "onmt-translate -model m -src - -output - -with_score -batch_size 2 ";
  const std::string input = "\n" + folder.read("valid.en");
  EXPECT_EQ(succeed(emulated + command + "-gpuid 1 2", input).out,
            succeed(emulated + command + "-gpuid 1", input).out);
}

}  // namespace
}  // namespace onmt::testing
