#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include <cmath>
#include "onmt/io/archive.h"
#include "tests/cli/tiny_run.h"
#include "tests/support/cuda.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

class GpuRun : public TinyRun {
 protected:
  void SetUp() override {
    if (!prepare_cuda()) GTEST_SKIP() << "this build has no CUDA";
    TinyRun::SetUp();
  }

  std::vector<float> weights(const std::string& model) const {
    const Archive archive(folder.path(model + "_best.safetensors"));
    std::vector<float> all;
    for (const char* name : {"source_embedding", "encoder.backward.0.hidden_weight",
                             "decoder.feed_weight", "generator.bias"})
      for (const float value : archive.array<float>(name)) all.push_back(value);
    return all;
  }

  // SGD, since Adam turns the rounding of a gradient near zero into a whole step.
  const std::string recipe = train +
                             "-optim sgd -learning_rate 0.5 -encoder_type brnn -layers 2 "
                             "-dropout_input -label_smoothing 0.1 -average_decay 0.1 ";
};

class FastPaths : public GpuRun, public ::testing::WithParamInterface<std::pair<bool, bool>> {};

INSTANTIATE_TEST_SUITE_P(cuda, FastPaths,
                         ::testing::Values(std::pair{false, false}, std::pair{true, false},
                                           std::pair{false, true}, std::pair{true, true}),
                         [](const auto& test) {
                           return fmt::format("graphs_{}_persistent_{}", test.param.first,
                                              test.param.second);
                         });

TEST_P(FastPaths, TrainAndTranslateAsTheCpuDoes) {
  const std::string gpu =
      fmt::format("-gpuid 1 -precision fp32 -persistent_rnn {} ", GetParam().second);
  succeed(recipe + "-end_epoch 2 -save_model cpu");
  const Outcome outcome =
      succeed(recipe + fmt::format("-end_epoch 2 -save_model gpu {} -cuda_graphs {}", gpu,
                                   GetParam().first));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("parameters on GPU 1"), Not(HasSubstr("turned off"))));
  EXPECT_THAT(weights("gpu"), Pointwise(FloatNear(2e-5), weights("cpu")));

  // Each device reads the other's model.
  const std::string translate =
      "onmt-translate -src valid.en -output - -n_best 2 -coverage_norm 0.1 -replace_unk ";
  EXPECT_EQ(succeed(translate + "-model cpu " + gpu).out, succeed(translate + "-model gpu").out);
}

TEST_P(FastPaths, SampleAsTheCpuDoes) {
  const std::string sampled =
      recipe + "-end_epoch 2 -max_batch_size 4 -sample_vocab 100 -sampled_gradient 0.1 ";
  succeed(sampled + "-save_model cpu");
  succeed(sampled +
          fmt::format("-save_model gpu -gpuid 1 -precision fp32 -cuda_graphs {} -persistent_rnn {}",
                      GetParam().first, GetParam().second));
  EXPECT_THAT(weights("gpu"), Pointwise(FloatNear(2e-5), weights("cpu")));
}

class LowPrecision : public GpuRun, public ::testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(cuda, LowPrecision, ::testing::Values("tf32", "bf16", "fp16"),
                         [](const auto& test) { return test.param; });

TEST_P(LowPrecision, TrainsNearlyAsFp32) {
  succeed(recipe + "-train_steps 5 -save_model exact -gpuid 1 -cuda_graphs -precision fp32");
  const Outcome outcome =
      run(folder,
          recipe + "-train_steps 5 -save_model low -gpuid 1 -cuda_graphs -precision " + GetParam());
  if (outcome.err.find("needs sm_80") != std::string::npos) GTEST_SKIP() << outcome.err;
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(weights("low"), Pointwise(FloatNear(2e-3), weights("exact")));
  if (GetParam() != "tf32") {  // cuBLAS may use tf32, and need not.
    EXPECT_NE(weights("low"), weights("exact"));
  }
}

class OnAGpu : public GpuRun, public ::testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(cuda, OnAGpu, ::testing::Values(1));

TEST_P(OnAGpu, ARunContinuesExactlyAndMovesBetweenDevices) {
  const std::string gpu = "-gpuid 1 -fp16 ";
  const std::string more = "onmt-train -data data -save_model parts -train_from parts -continue ";
  succeed(train + gpu + "-train_steps 4 -save_model whole");
  succeed(train + gpu + "-train_steps 2 -save_model parts");
  succeed(more + gpu + "-train_steps 4");
  EXPECT_TRUE(folder.read("whole_checkpoint.safetensors") ==
              folder.read("parts_checkpoint.safetensors"));
  succeed(more + "-train_steps 5 && " + more + gpu + "-train_steps 6");
}

constexpr const char* kTinyTransformer =
    "-encoder_type transformer -decoder_type transformer -rnn_size 16 -word_vec_size 16 -heads 2 "
    "-transformer_ff 32 -param_init 0 ";

TEST_P(OnAGpu, InBf16TheLossFollowsTheCpusCurve) {
  for (const std::string model : {"-layers 2 -rnn_size 16 ", kTinyTransformer}) {
    const auto curve = [&](const std::string& device) {
      const std::string log =
          succeed(fmt::format("{}{}-train_steps 30 -report_every 3 -overwrite -save_model m {}",
                              train, model, device))
              .err;
      std::vector<float> losses;
      for (std::size_t at = 0; (at = log.find("Perplexity ", at)) != std::string::npos;)
        losses.push_back(std::log(std::stof(log.substr(at += 11))));
      return losses;
    };
    const std::vector<float> expected = curve("-precision fp32");
    ASSERT_GE(expected.size(), 10);
    EXPECT_LT(expected.back(), expected.front() - 0.2);
    EXPECT_THAT(curve("-gpuid 1"), Pointwise(FloatNear(0.02), expected));
  }
}

TEST_P(OnAGpu, ATransformerInBf16ContinuesExactlyAndTranslatesFromInt8) {
  const std::string gpu = train + kTinyTransformer + "-gpuid 1 ";
  succeed(gpu + "-train_steps 4 -save_model whole");
  succeed(gpu + "-train_steps 2 -save_model parts");
  succeed(
      "onmt-train -data data -save_model parts -train_from parts -continue -gpuid 1 -train_steps "
      "4");
  EXPECT_TRUE(folder.read("whole_checkpoint.safetensors") ==
              folder.read("parts_checkpoint.safetensors"));

  succeed("onmt-model quantize -model whole -output_model small");
  const auto score = [&](const std::string& flags) {
    const std::string log =
        succeed("onmt-translate -src valid.en -tgt valid.de -output out -max_sent_length 4 " +
                flags)
            .err;
    return std::stof(log.substr(log.find("GOLD AVG SCORE: ") + 16));
  };
  EXPECT_NEAR(score("-model small -gpuid 1"), score("-model whole"), 0.03);
}

TEST_P(OnAGpu, Fp16RecoversFromOverflow) {
  const Outcome outcome =
      succeed(train + "-gpuid 1 -fp16 -param_init 6 -end_epoch 1 -max_batch_size 3 -save_model m");
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("overflowed fp16"), Not(HasSubstr("Update 16 overflowed"))));
}

TEST_P(OnAGpu, TheDoctorPassesAndSaysSoInJson) {
  const auto report = nlohmann::json::parse(succeed("onmt-doctor -gpuid 1 -quick -json").out);
  EXPECT_EQ(report["ok"], true);
  EXPECT_GE(report["checks"].size(), 20);
  EXPECT_THAT(report["cuda"]["gpus"][0]["architecture"].get<std::string>(), HasSubstr("sm_"));
}

// These need the emulator's faults and counters.
class CudaEmulated : public GpuRun {
 protected:
  void SetUp() override {
    if (emulator_path().empty()) GTEST_SKIP() << "this build has no emulator";
    GpuRun::SetUp();
  }

  Outcome run_with(const std::string& knobs, const std::string& command) const {
    return run(folder, fmt::format("ONMT_CUDA_MODULE='{}' {} {}", emulator_path(), knobs, command));
  }

  std::map<std::string, int> counts(const std::string& flags) const {
    const Outcome outcome =
        run_with("ONMT_EMULATOR_STATS=stats",
                 train + "-gpuid 1 -save_model m -overwrite -html_report false " + flags);
    EXPECT_EQ(outcome.status, 0) << outcome;
    std::map<std::string, int> found;
    std::istringstream text(folder.read("stats"));
    for (std::string name; text >> name;) text >> found[name];
    return found;
  }

  void expect_probe(const std::string& knobs, const std::string& flags, int status,
                    const std::string& finding, const std::string& remedy) const {
    const std::vector<std::string> before = folder.names();
    const Outcome outcome = run_with(knobs, train + "-save_model m -train_steps 1 " + flags);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr(finding), HasSubstr(remedy), HasSubstr("-fallback_to_cpu")));
    EXPECT_EQ(folder.names(), before);
  }
};

TEST_F(CudaEmulated, TheProbeNamesEachObstacleAndItsRemedy) {
  const std::string fault = "ONMT_EMULATOR_FAULT=";
  expect_probe(fault + "no_driver", "-gpuid 1", 1, "No NVIDIA driver", "nvidia-smi");
  expect_probe(fault + "old_driver", "-gpuid 1", 1, "supports CUDA 11.4", "Update the driver");
  expect_probe(fault + "no_device", "-gpuid 1", 1, "sees no GPU", "nvidia-smi");
  expect_probe(fault + "busy", "-gpuid 1", 1, "cannot start", "another job");
  expect_probe(fault + "no_kernel_image ONMT_EMULATOR_CAPABILITY=5.2", "-gpuid 1", 1, "is sm_52",
               "-DCMAKE_CUDA_ARCHITECTURES=52', and with CUDA 12");
  expect_probe("", "-gpuid 3", 2, "There is no GPU 3", "counts from 1");
  expect_probe("ONMT_EMULATOR_MEMORY_MIB=200", "-gpuid 2 -rnn_size 2000", 1, "MiB free",
               "smaller model");
  expect_probe("ONMT_EMULATOR_CAPABILITY=7.5", "-gpuid 1 -precision bf16", 2, "needs sm_80",
               "fp16");
  expect_probe("ONMT_CUDA_MODULE=/absent.so", "-gpuid 1", 1, "cannot be loaded", "LD_LIBRARY_PATH");
}

TEST_F(CudaEmulated, AutomaticPrecisionSuitsTheGpu) {
  const std::string command =
      train + "-save_model m -overwrite -train_steps 1 -gpuid 1 -precision auto";
  EXPECT_THAT(run_with("ONMT_EMULATOR_CAPABILITY=8.0", command).err,
              HasSubstr("(bf16; epilogues bf16_layers fused_rnn split_top_k cuda_graphs)"));
  const Outcome older = run_with("ONMT_EMULATOR_CAPABILITY=7.5", command);
  EXPECT_EQ(older.status, 0) << older;
  EXPECT_THAT(older.err, HasSubstr("(fp32; epilogues fused_rnn"));
}

TEST_F(CudaEmulated, FallsBackToTheCpuOnlyWhenAskedAndSaysSo) {
  const Outcome outcome =
      run_with("ONMT_EMULATOR_FAULT=no_driver",
               train + "-save_model m -train_steps 1 -gpuid 1 -fallback_to_cpu");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("WARNING] No NVIDIA driver"), HasSubstr("parameters on CPU")));
}

TEST_F(CudaEmulated, AFastPathThatDisagreesIsDroppedAndTheRunIsRight) {
  const std::string command = recipe + "-train_steps 3 -overwrite ";
  succeed(command + "-save_model cpu");
  for (const auto& [knobs, option] :
       {std::pair{"ONMT_EMULATOR_FAULT=graph", "cuda_graphs"},
        std::pair{"ONMT_EMULATOR_FAULT=grid_sync", "persistent_rnn"},
        std::pair{"ONMT_EMULATOR_CAPABILITY=5.2", "persistent_rnn"}}) {
    const Outcome outcome =
        run_with(knobs, command + "-save_model gpu -gpuid 2 -precision fp32 -" + option);
    EXPECT_THAT(outcome.err, HasSubstr(fmt::format("WARNING] {} is turned off", option))) << knobs;
    EXPECT_THAT(weights("gpu"), Pointwise(FloatNear(2e-5), weights("cpu"))) << knobs;
  }
}

TEST_F(CudaEmulated, ARunSurvivesAFastPathThatIsWrongHangsOrCrashes) {
  const std::string command =
      train + kTinyTransformer + "-train_steps 2 -overwrite -gpuid 1 -save_model ";
  run_with("", command + "plain -skip_paths bf16_layers");
  for (const auto& [fault, cause, checks] :
       {std::tuple{"mma_layout", "is off by", 1},
        {"mma_hangs ONMT_GPU_CHECK_SECONDS=3", "did not end within 3 s", 2},
        {"mma_illegal_address", "an illegal memory access", 3}})
    for (int start = 0; start < 3; ++start) {
      const Outcome outcome =
          run_with(fmt::format("XDG_CACHE_HOME=$PWD ONMT_EMULATOR_FAULT={}", fault), command + "m");
      EXPECT_THAT(outcome.err,
                  AllOf(HasSubstr("WARNING] bf16_layers is turned off"), HasSubstr(cause)));
      EXPECT_EQ(outcome.err.find("Checking bf16_layers") != std::string::npos, start < checks);
      EXPECT_TRUE(folder.read("m_best.safetensors") == folder.read("plain_best.safetensors"))
          << fault;
    }
  EXPECT_THAT(
      run_with(
          "", "onmt-train -data data -save_model m -train_from m -continue -gpuid 1 -train_steps 3")
          .err,
      HasSubstr("(bf16; epilogues split_top_k)"));
}

TEST_F(CudaEmulated, ARunContinuesOnAnOlderCard) {
  run_with("", train + "-gpuid 1 -save_model m -train_steps 1");
  const Outcome outcome = run_with("ONMT_EMULATOR_CAPABILITY=7.5",
                                   train + "-gpuid 1 -save_model m -auto_resume -train_steps 2");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("changes from bf16"));
}

TEST_F(CudaEmulated, ThePlanAllowsForThePaddingOfGraphs) {
  run_with("", train + "-gpuid 1 -save_model m -train_steps 1");  // A dry run checks no path.
  succeed(
      fmt::format("onmt-preprocess -train_src {0}en -train_tgt {0}de -valid_src valid.en "
                  "-valid_tgt valid.de -subword none -save_data big",
                  source_path("data/samples/train.")));
  const Outcome outcome = run_with(
      "ONMT_EMULATOR_DRY=1 ONMT_EMULATOR_MEMORY_MIB=420",
      "onmt-train -data big -save_model q -gpuid 1 -layers 2 -rnn_size 256 -word_vec_size 256 "
      "-optim sgd -max_tokens 4096 -max_batch_size 1000 -end_epoch 1 -html_report false");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(CudaEmulated, ProductsWithoutAnEpilogueTakeThePlainKernel) {
  EXPECT_THAT(
      run_with("ONMT_EMULATOR_FAULT=no_epilogues", "onmt-doctor -gpuid 1 -fast_path epilogues").out,
      HasSubstr("agree"));
}

TEST_F(CudaEmulated, TheDoctorFindsABrokenDevice) {
  const Outcome outcome = run_with("ONMT_EMULATOR_FAULT=grid_sync", "onmt-doctor -gpuid 1 -quick");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("persistent_rnn +FAILED"));
}

TEST_F(CudaEmulated, BatchesAreSplitToFitASmallGpu) {
  const Outcome outcome =
      run_with("ONMT_EMULATOR_MEMORY_MIB=100",
               train +
                   "-save_model m -gpuid 1 -rnn_size 1 -word_vec_size 8000 -optim sgd "
                   "-learning_rate 0.01 -max_batch_size 48 -dropout_input -train_steps 1");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("are run in parts"));
}

TEST_F(CudaEmulated, AFailureInMidRunIsExplained) {
  const Outcome fault =
      run_with("ONMT_EMULATOR_FAULT=illegal_address", train + "-save_model m -gpuid 1");
  EXPECT_EQ(fault.status, 1);
  EXPECT_THAT(fault.err, AllOf(HasSubstr("The GPU failed while"), HasSubstr("onmt-doctor")));

  succeed(train + "-save_model wide -rnn_size 1 -word_vec_size 8000 -train_steps 1");
  std::string long_line;
  for (int i = 0; i < 6000; ++i) long_line += "a ";
  folder.write("long", long_line);
  const Outcome full = run_with("ONMT_EMULATOR_MEMORY_MIB=100",
                                "onmt-translate -model wide -src long -gpuid 1 -max_source_length "
                                "6000 -max_sent_length 6000");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, AllOf(HasSubstr("MiB free"), HasSubstr("Lower -max_batch_size")));
}

TEST_F(CudaEmulated, AFaultThatCublasMeetsIsNamed) {
  const Outcome outcome =
      run_with("ONMT_EMULATOR_FAULT=illegal_address_in_gemm", train + "-save_model m -gpuid 1");
  EXPECT_THAT(outcome.err, HasSubstr("multiplying matrices: an illegal memory access"));
}

TEST_F(CudaEmulated, TheDoctorAcceptsTf32ThatIsExact) {
  EXPECT_EQ(run_with("ONMT_EMULATOR_FAULT=exact_tf32", "onmt-doctor -gpuid 1 -quick").status, 0);
}

TEST_F(CudaEmulated, TheProfileCountsEachKernel) {
  const Outcome outcome = run_with(
      "ONMT_PROFILE=profile", train + "-save_model m -gpuid 1 -train_steps 3 -html_report false");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(folder.read("profile"),
              AllOf(::testing::ContainsRegex("gemm\ttf32\t[1-9][0-9]*\t[0-9.]+\t[1-9]"),
                    HasSubstr("between_kernels")));
}

// An empty entry makes the loader search the current folder.
TEST_F(CudaEmulated, NoModuleHasAnEmptyLibraryPath) {
  EXPECT_THAT(succeed("readelf -d '" + programs_path() + "'/../lib/*.so").out,
              Not(::testing::ContainsRegex("r(un)?path: \\[(:|[^]]*::|[^]]*:])")));
}

// All batches have one shape here, and the runs differ by five steps.
TEST_F(CudaEmulated, ASteadyStepReadsNothingAllocatesNothingAndIsOneGraph) {
  std::string same;
  for (int i = 0; i < 96; ++i) same += "a b c d e f\n";
  folder.write("train.en", same);
  folder.write("train.de", same);
  succeed(preprocess + " -save_data data");
  auto few = counts("-cuda_graphs -train_steps 5");
  auto more = counts("-cuda_graphs -train_steps 10");
  for (const char* name :
       {"downloads", "synchronizations", "allocations", "gemms", "pageable_uploads"})
    EXPECT_EQ(more.at(name), few.at(name)) << name;
  EXPECT_EQ(more["graph_launches"] - few["graph_launches"], 5);
  EXPECT_EQ(more["kernel_launches"] - few["kernel_launches"], 5 * 12);
}

}  // namespace
}  // namespace onmt::testing
