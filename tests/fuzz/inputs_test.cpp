#include <gtest/gtest.h>

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/base/random.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

// The fuzzer's seeds and past findings, and some damage to each.
TEST(Parsers, AnswerAnyBytesWithAResultOrAClearError) {
  log::configure({.disable_logs = true});
  for (const auto& [name, target] : fuzz_targets())
    for (const auto& entry :
         std::filesystem::directory_iterator(source_path("tests/fuzz/inputs/" + name))) {
      const std::string input = read_file(entry.path());
      EXPECT_NO_THROW(target(input)) << entry.path();
      Random random(input.size());
      for (int trial = 0; trial < 30; ++trial) {
        std::string bytes = input;
        bytes.replace(random.below(std::ssize(bytes)), random.below(3), 1, char(random.next()));
        EXPECT_NO_THROW(target(bytes)) << entry.path() << ", trial " << trial;
      }
    }
  log::configure({});
}

}  // namespace
}  // namespace onmt::testing
