#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class EveryProgram : public ::testing::TestWithParam<std::string> {
 protected:
  Outcome run_with(const std::string& flags) const {
    return run(folder, "onmt-" + GetParam() + " " + flags);
  }

  ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(, EveryProgram,
                         ::testing::Values("preprocess", "train", "translate", "tag", "lm", "score",
                                           "tokenize", "doctor", "model", "server"),
                         [](const auto& test) { return test.param; });

TEST_P(EveryProgram, HasHelpWithAnExample) {
  const Outcome outcome = run_with("-h");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("Example:\n  onmt-" + GetParam()));
  EXPECT_EQ(run_with("--help").out, outcome.out);
}

TEST_P(EveryProgram, TellsItsVersion) {
  EXPECT_THAT(run_with("-version").out,
              AllOf(ContainsRegex("^onmt-[a-z]+ [0-9]+\\.[0-9]+\\.[0-9]+\n"), HasSubstr("commit: "),
                    HasSubstr("back ends: cpu"), ContainsRegex("instruction set: [a-z]")));
}

TEST_P(EveryProgram, RefusesAMistypedFlag) {
  const Outcome outcome = run_with("-log_fil x");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("Did you mean 'log_file'?"));
}

TEST_P(EveryProgram, IsUpToDateInTheOptionReference) {
  EXPECT_THAT(read_file(source_path("docs/options.md")), HasSubstr(run_with("-md").out))
      << "Run scripts/update-option-reference.sh";
}

}  // namespace
}  // namespace onmt::testing
