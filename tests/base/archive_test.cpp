#include "onmt/io/archive.h"

#include "tests/base/refusal.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

constexpr ArchiveFormat kFormat = {"onmt-test", 2, "test file", "a test"};

class ArchiveFile : public ::testing::Test {
 protected:
  std::string written(const ArchiveFormat& format = kFormat) {
    const std::vector<float> weights = {0.5, -2, 3};
    const std::vector<Index> offsets = {Index(1) << 40};
    ArchiveWriter archive(format);
    archive.set_metadata("note", "süß \"quoted\"\n");
    archive.add_text("text", "odd");
    archive.add("weights", std::span(weights));
    archive.add("offsets", std::span(offsets));
    archive.add("nothing", std::span<const float>());
    OutputFile file(folder.path("archive"));
    archive.write(file);
    file.commit();
    return folder.read("archive");
  }

  Archive open(std::string_view bytes) { return {folder.write("copy", bytes), kFormat}; }

  ScratchFolder folder;
};

TEST_F(ArchiveFile, GivesBackWhatWasWritten) {
  const Archive archive = open(written());
  EXPECT_EQ(archive.version(), 2);
  EXPECT_EQ(archive.metadata("note"), "süß \"quoted\"\n");
  EXPECT_EQ(archive.text("text"), "odd");
  EXPECT_THAT(archive.shape("weights"), ElementsAre(3));
  EXPECT_THAT(archive.array<Index>("offsets"), ElementsAre(Index(1) << 40));
  EXPECT_THAT(archive.array<float>("nothing"), ElementsAre());
  archive.release("weights");
  EXPECT_THAT(archive.array<float>("weights"), ElementsAre(0.5, -2, 3));
}

TEST_F(ArchiveFile, RefusesAMissingEntryOrAnotherType) {
  const Archive archive = open(written());
  EXPECT_THAT([&] { archive.text("absent"); }, IsRefusedWith("lacks 'absent'"));
  EXPECT_THAT([&] { archive.number("note"); }, IsRefusedWith("not a number"));
  EXPECT_THAT([&] { archive.array<std::int32_t>("weights"); }, IsRefusedWith("weights", "I32"));
}

TEST_F(ArchiveFile, NoticesEveryFlippedBit) {
  const std::string whole = written();
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string bytes = whole;
    bytes[bit / 8] ^= char(1 << bit % 8);
    EXPECT_THROW(open(bytes), InputError) << "byte " << bit / 8 << ", bit " << bit % 8;
  }
}

TEST_F(ArchiveFile, NoticesEveryTruncationAndAddedBytes) {
  const std::string whole = written();
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(open(whole.substr(0, size)), InputError) << size;
  EXPECT_THAT([&] { open(whole + "\n"); }, IsRefusedWith("belong to no array"));
}

TEST_F(ArchiveFile, ReadsOlderVersionsAndRefusesNewerOnes) {
  EXPECT_EQ(open(written({"onmt-test", 1})).version(), 1);
  EXPECT_THAT([&] { open(written({"onmt-test", 3})); }, IsRefusedWith("format 3", "Update onmt"));
}

TEST_F(ArchiveFile, RefusesFilesOfAnotherKind) {
  EXPECT_THAT([&] { open(written({"onmt-other", 1})); }, IsRefusedWith("not an onmt test file"));
  EXPECT_THAT([&] { open("Some plain text.\n"); }, IsRefusedWith("not an onmt test file"));
  EXPECT_THAT([&] { Archive(folder.path(), kFormat); }, IsRefusedWith("a folder"));
}

}  // namespace
}  // namespace onmt::testing
