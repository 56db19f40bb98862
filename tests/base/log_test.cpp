#include "onmt/base/log.h"

#include <gmock/gmock.h>

#include "onmt/io/log_file.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

TEST(Printable, LeavesOrdinaryTextAlone) {
  EXPECT_EQ(log::printable("süß 日本 😀 \\n"), "süß 日本 😀 \\n");
}

TEST(Printable, EscapesControlCharacters) {
  EXPECT_EQ(log::printable("a\n\x1B[2J\x7F\u009B"), R"(a\x0a\x1b[2J\x7f\xc2\x9b)");
}

TEST(Printable, EscapesInvalidUtf8) {
  EXPECT_EQ(log::printable("caf\xE9 \xE2\x82"), R"(caf\xe9 \xe2\x82)");
  EXPECT_EQ(log::printable("\xE0\x80\x8A"), R"(\xe0\x80\x8a)");  // An overlong line feed.
  EXPECT_EQ(log::printable("\xED\xA0\x80"), R"(\xed\xa0\x80)");  // A surrogate.
  EXPECT_EQ(log::printable("\xF4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");
}

TEST(Log, WritesOneStampedLinePerMessageAtOrAboveItsLevel) {
  const ScratchFolder folder;
  start_log({.log_file = folder.path("log"), .disable_logs = true});
  log::debug("hidden");
  log::warning("two\n{}", "lines");
  log::configure({});
  EXPECT_THAT(folder.read("log"),
              ::testing::MatchesRegex("\\[[0-9/]{8} [0-9:]{8} WARNING\\] two.x0alines\n"));
}

}  // namespace
}  // namespace onmt::testing
