#include "onmt/io/output_file.h"

#include <filesystem>
#include <thread>

#include "tests/base/refusal.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(OutputFile, ReplacesAnOlderFileOnlyOnCommit) {
  const ScratchFolder folder;
  OutputFile file(folder.write("out", "old"));
  file.write("new");
  file.sync();
  EXPECT_EQ(folder.read("out"), "old");
  file.commit();
  EXPECT_EQ(folder.read("out"), "new");
  EXPECT_THAT(folder.names(), ElementsAre("out"));
}

TEST(OutputFile, LeavesNothingBehindWithoutACommit) {
  const ScratchFolder folder;
  OutputFile(folder.path("out")).write(std::string(1 << 20, 'x'));
  EXPECT_THAT(folder.names(), ElementsAre());
}

TEST(OutputFile, KeepsSmallAndLargeWritesInOrder) {
  const ScratchFolder folder;
  const std::string large(1 << 20, 'x');
  OutputFile file(folder.path("out"));
  file.write("abc");
  file.write(large);
  file.overwrite(1, "B");
  file.write("z");
  file.commit();
  EXPECT_TRUE(folder.read("out") == "aBc" + large + "z");
}

TEST(OutputFile, WritesThroughALinkAndKeepsPermissions) {
  const ScratchFolder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("real", "old"), owner_only);
  fs::create_symlink("real", folder.path("link"));
  OutputFile file(folder.path("link"));
  file.write("new");
  file.commit();
  EXPECT_TRUE(fs::is_symlink(folder.path("link")));
  EXPECT_EQ(folder.read("real"), "new");
  EXPECT_EQ(fs::status(folder.path("real")).permissions(), owner_only);
}

// Under -overwrite, one save removes the earlier run's files while the next is being opened.
TEST(OutputFile, OpensWhileAnOlderFileComesAndGoes) {
  const ScratchFolder folder;
  const std::string older = folder.write("older", "old"), path = folder.path("out");
  const std::jthread remover([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      fs::create_hard_link(older, path);
      fs::remove(path);
    }
  });
  for (int i = 0; i < 2000; ++i) ASSERT_FALSE(OutputFile(path).is_stream());
}

TEST(OutputFile, FailsAtOnceOnAnImpossiblePath) {
  const ScratchFolder folder;
  for (const std::string& path : {folder.path("absent/out"), folder.path("absent/"), folder.path(),
                                  folder.path(std::string(300, 'x')), std::string()})
    EXPECT_THAT([&] { OutputFile{path}; }, IsRefusedWith("Cannot write")) << path;
  for (const std::string& path : {folder.write("file", "") + "/", std::string()})
    EXPECT_THAT([&] { OutputFile{path}; }, IsRefusedWith("No such file")) << path;
}

TEST(OutputFile, ReportsAFullDisk) {
  OutputFile file("/dev/full");
  file.write("text");
  EXPECT_THAT([&] { file.commit(); }, ::testing::ThrowsMessage<Error>(HasSubstr("Free some")));
}

}  // namespace
}  // namespace onmt::testing
