#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "tests/support/process.h"

namespace onmt::testing {

// A folder with a few lines of the sample corpus prepared as `data`, and a recipe that trains on it
// in a moment: 6 updates an epoch.
class TinyRun : public ::testing::Test {
 protected:
  void SetUp() override {
    folder.write("tiny.yml",
                 "layers: 1\nrnn_size: 8\nword_vec_size: 8\noptim: adam\nlearning_rate: 0.02\n"
                 "max_batch_size: 8\nmax_sent_length: 12\nthreads: 1\n");
    for (const std::string language : {"en", "de"}) {
      const auto lines = lines_of(read_file(source_path("data/samples/train." + language)));
      std::string train;
      std::string valid;
      for (int i = 0; i < 54; ++i) (i < 48 ? train : valid) += lines.at(i) + "\n";
      folder.write("train." + language, train);
      folder.write("valid." + language, valid);
    }
    succeed(preprocess + " -subword none -save_data data");
  }

  Outcome succeed(const std::string& command, std::string_view input = "") const {
    Outcome outcome = run(folder, command, input);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome;
    return outcome;
  }

  // Exit status 2, a message, and no new files.
  void expect_refusal(const std::string& command, const std::string& cause,
                      std::string_view input = "") const {
    const std::vector<std::string> before = folder.names();
    const Outcome outcome = run(folder, command, input);
    EXPECT_EQ(outcome.status, 2) << command << "\n" << outcome;
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(cause)) << command;
    EXPECT_EQ(folder.names(), before) << command;
  }

  static bool has_mpi() {
    return std::filesystem::exists(programs_path() + "/../lib/libonmt_mpi.so");
  }

  ScratchFolder folder;
  const std::string mpirun =
      "ASAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe --bind-to none "
      "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo ";
  const std::string preprocess =
      "onmt-preprocess -train_src train.en -train_tgt train.de -valid_src valid.en -valid_tgt "
      "valid.de";
  const std::string train = "onmt-train -config tiny.yml -data data ";
};

}  // namespace onmt::testing
