// What a release has written must open in every later one. Never regenerate these fixtures: add
// new ones for a new version.
#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace onmt::testing {
namespace {

class StoredFiles : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(run(folder, "cp '" + source_path("tests/fixtures/model-version1") + "'/* .").status,
              0);
  }

  ScratchFolder folder;
};

TEST_F(StoredFiles, AVersion1ModelTranslatesAsItDid) {
  EXPECT_EQ(run(folder, "onmt-translate -model run -src input.txt -output - -with_score -raw").out,
            folder.read("output.txt"));
}

TEST_F(StoredFiles, AVersion2ModelInInt8WithAShortlistTranslatesAsItDid) {
  const std::string stored = source_path("tests/fixtures/model-version2/");
  EXPECT_EQ(run(folder, "onmt-translate -raw -src input.txt -output - -model '" + stored +
                            "fast.safetensors'")
                .out,
            read_file(stored + "output.txt"));
}

TEST_F(StoredFiles, AModelWithBytePiecesTagsAndLanguagesScoresAsItDid) {
  const std::string model = "'" + source_path("tests/fixtures/model-with-bytes/model.safetensors'");
  folder.write("source", ">>de<< The 😀 is 5 €.\n");
  folder.write("target", "Das 😀 kostet 5 €.\n");
  const Outcome scored =
      run(folder, "onmt-translate -src source -tgt target -score_only -output - -model " + model);
  EXPECT_NEAR(std::stod(scored.out), -214.68, 0.01) << scored;
  EXPECT_THAT(run(folder, "onmt-model info " + model).out, ::testing::HasSubstr("language: de"));
}

TEST_F(StoredFiles, AVersion1CheckpointContinuesAsItDid) {
  const Outcome outcome =
      run(folder, "onmt-train -data run -save_model run -train_from run -continue -train_steps 64");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, ::testing::HasSubstr(lines_of(folder.read("continued.txt")).at(0)));
}

TEST_F(StoredFiles, Version1sOtherModelsAndDataSetsAnswerAsTheyDid) {
  ASSERT_EQ(run(folder, "cp '" + source_path("tests/fixtures/family-version1") + "'/* .").status,
            0);
  const Outcome outcome = run(folder, "bash -e commands.txt");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, folder.read("answers.txt"));
}

}  // namespace
}  // namespace onmt::testing
