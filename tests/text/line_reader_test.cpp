#include "onmt/io/line_reader.h"

#include <unistd.h>

#include <array>

#include "onmt/base/file_descriptor.h"
#include "tests/base/refusal.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/property.h"

namespace onmt::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> read(std::string_view bytes) {
  const ScratchFolder folder;
  return read_lines(folder.write("text.txt", bytes));
}

auto reading(std::string bytes) {
  return [bytes = std::move(bytes)] { read(bytes); };
}

std::string compressed(const char* program, std::string_view text) {
  return run(ScratchFolder(), program, text).out;
}
std::string gzipped(std::string_view text) { return compressed("gzip", text); }

// A zstd frame of raw and run-length blocks (RFC 8878), which needs no compressor.
std::string zstd_frame(std::string_view text, int then_line_feeds = 0) {
  const auto block = [](std::size_t size, int type, int is_last) {
    const std::size_t header = size << 3 | type << 1 | is_last;
    return std::string{char(header), char(header >> 8), char(header >> 16)};
  };
  return "\x28\xB5\x2F\xFD\x00\x38"s + block(text.size(), 0, 0) + std::string(text) +
         block(then_line_feeds, 1, 1) + "\n";
}

class Pipe {
 public:
  Pipe() {
    std::array<int, 2> ends{};
    require(pipe(ends.data()) == 0, "no pipe");
    out_ = FileDescriptor(ends[0]);
    in_ = FileDescriptor(ends[1]);
  }

  std::string path() const { return fmt::format("/dev/fd/{}", out_.get()); }
  void send(std::string_view bytes) const {
    require(write(in_.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "the pipe is full");
  }
  void close() { in_ = FileDescriptor(); }

 private:
  FileDescriptor out_;
  FileDescriptor in_;
};

TEST(LineReader, GivesTheSameLinesForEveryLineEnd) {
  for (const char* text : {"a\n\nb\n", "a\n\nb", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\r\r\n\nb\r"})
    EXPECT_THAT(read(text), ElementsAre("a", "", "b")) << text;
}

TEST(LineReader, FindsNoLineInAnEmptyFile) {
  EXPECT_THAT(read(""), IsEmpty());
  EXPECT_THAT(read("\uFEFF"), IsEmpty());
  EXPECT_THAT(read("\n"), ElementsAre(""));
}

TEST(LineReader, LeavesSeparatorsSpacesAndAccentsInsideALineAlone) {
  const std::string line = " a\rb\u2028c\u0085d\te\u0301  ";
  EXPECT_THAT(read(line + "\n"), ElementsAre(line));
}

TEST(LineReader, StripsByteOrderMarksOfJoinedFiles) {
  EXPECT_THAT(read("\uFEFFa\n\uFEFF\uFEFFb\n\uFEFF"), ElementsAre("a", "b"));
}

TEST(LineReader, ReadsUtf16InBothByteOrders) {
  EXPECT_THAT(read("\xFF\xFE\xE4\0\r\0\n\0\x3D\xD8\x00\xDE"s), ElementsAre("ä", "😀"));
  EXPECT_THAT(read("\xFE\xFF\0\xE4\0\n\xD8\x3D\xDE\x00"s), ElementsAre("ä", "😀"));
  EXPECT_THAT(read(gzipped("\xFF\xFEx\0"s)), ElementsAre("x"));
}

TEST(LineReader, RefusesBrokenUtf16) {
  EXPECT_THAT(reading("\xFF\xFEx\0y"s), IsRefusedWith("cut short"));
  EXPECT_THAT(reading("\xFF\xFE\n\0\x3D\xD8x\0"s), IsRefusedWith("half a UTF-16", "line 2"));
}

TEST(LineReader, NamesTheLineAndTheRemedyOfBadBytes) {
  EXPECT_THAT(reading("ok\ncaf\xE9\n"), IsRefusedWith("text.txt:2:", "0xE9", "Latin-1", "iconv"));
  EXPECT_THAT(reading("x\0\n\0"s), IsRefusedWith("text.txt:1:", "NUL", "UTF-16"));
  for (const char* bytes : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"})
    EXPECT_THAT(reading(bytes), IsRefusedWith("not valid UTF-8"));
}

TEST(LineReader, ReadsEveryMemberOfACompressedFile) {
  EXPECT_THAT(read(gzipped("a\nb") + gzipped("") + gzipped("c\n") + "\0\0"s),
              ElementsAre("a", "bc"));
  EXPECT_THAT(read(zstd_frame("a\nb") + zstd_frame("c\n")), ElementsAre("a", "bc"));
}

TEST(LineReader, UnpacksMoreThanOnePieceFromFewBytes) {
  EXPECT_EQ(read(gzipped(std::string(1 << 17, '\n'))).size(), 1 << 17);
  EXPECT_EQ(read(zstd_frame("", 1 << 17)).size(), 1 << 17);
}

TEST(LineReader, RefusesACompressedFileCutAnywhere) {
  for (const std::string& whole : {gzipped("one\ntwo\n"), zstd_frame("one\ntwo\n")})
    for (std::size_t size = 4; size < whole.size(); ++size)
      EXPECT_THAT(reading(whole.substr(0, size)), IsRefusedWith("text.txt", "cut short")) << size;
}

TEST(LineReader, RefusesAGzipFileWithAWrongChecksum) {
  std::string bytes = gzipped("one\ntwo\n");
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(reading(bytes), IsRefusedWith("damaged gzip"));
}

TEST(LineReader, ReadsXzBzip2AndLz4) {
  for (const char* program : {"xz -0", "bzip2", "lz4"}) {
    EXPECT_THAT(read(compressed(program, "a\nb") + compressed(program, "c\n")),
                ElementsAre("a", "bc"));
    EXPECT_THAT(read(compressed(program, "\xFF\xFEx\0"s)), ElementsAre("x"));
    EXPECT_THAT(read(compressed(program, "")), IsEmpty());
    EXPECT_EQ(read(compressed(program, std::string(1 << 17, '\n'))).size(), 1 << 17);
  }
}

TEST(LineReader, RefusesXzBzip2AndLz4ThatAreCutOrDamaged) {
  constexpr std::size_t kSignatureBytes = 10;
  for (const char* program : {"xz -0", "bzip2", "lz4"}) {
    const std::string first = compressed(program, "one\ntwo\n");
    const std::string whole = first + compressed(program, "three\n");
    EXPECT_THAT(reading(whole + "text\n"), IsRefusedWith("text.txt", "damaged"));
    for (std::size_t at = kSignatureBytes; at < whole.size(); ++at) {
      if (at != first.size()) {
        EXPECT_THAT(reading(whole.substr(0, at)), IsRefusedWith("text.txt", "cut short")) << at;
      }
      std::string damaged = whole;
      damaged[at] ^= 0x10;
      try {  // A few bits, such as padding, carry no information.
        EXPECT_THAT(read(damaged), ElementsAre("one", "two", "three")) << at;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("damaged")) << at;
      }
    }
  }
}

TEST(LineReader, NamesFormatsThatItCannotRead) {
  EXPECT_THAT(reading("7z\xBC\xAF..."), IsRefusedWith("text.txt", "7-Zip"));
  EXPECT_THAT(reading("PK\x03\x04..."), IsRefusedWith("zip"));
}

TEST(LineReader, ReadsTextThatStartsLikeACompressedFile) {
  for (const char* line : {"B", "BZh", "BZh is a sound", "PK", "7z", "(", "]", "+/v8"})
    EXPECT_THAT(read(line), ElementsAre(line));
}

TEST(LineReader, AcceptsLinesUpToItsLimit) {
  const std::string longest(kMaxLineBytes, 'x');
  EXPECT_EQ(read("a\n" + longest + "\nb\n").size(), 3);
  EXPECT_THAT(reading("a\n" + longest + "x\n"), IsRefusedWith("text.txt:2:", "16 MiB"));
}

TEST(LineReader, RefusesWhatIsNotAFile) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { LineReader(folder.path("absent")); }, IsRefusedWith("absent", "No such file"));
  EXPECT_THAT([&] { LineReader(folder.path()); }, IsRefusedWith("is a folder"));
}

TEST(LineReader, GivesALineFromAPipeAsSoonAsItIsWhole) {
  Pipe pipe;
  LineReader reader(pipe.path());
  std::string line;
  EXPECT_FALSE(reader.is_ready());

  pipe.send("B\nsec");
  ASSERT_TRUE(reader.is_ready());
  ASSERT_TRUE(reader.next(line));
  EXPECT_EQ(line, "B");
  EXPECT_FALSE(reader.is_ready());

  pipe.send("ond");
  pipe.close();
  ASSERT_TRUE(reader.is_ready());
  ASSERT_TRUE(reader.next(line));
  EXPECT_EQ(line, "second");
  EXPECT_FALSE(reader.next(line));
  EXPECT_EQ(reader.line_number(), 2);
}

TEST(LineReader, DecodesAPipeThatDeliversOneByteAtATime) {
  const std::string utf16 = "\xFF\xFEx\0\r\0\n\0\x3D\xD8\x00\xDE\n\0"s;
  for (const std::string& bytes : {utf16, gzipped(utf16), zstd_frame(utf16)}) {
    const Pipe pipe;
    LineReader reader(pipe.path());
    std::vector<std::string> lines;
    for (const char byte : bytes) {
      pipe.send({&byte, 1});
      while (reader.is_ready()) reader.next(lines.emplace_back());
    }
    EXPECT_THAT(lines, ElementsAre("x", "😀"));
  }
}

TEST(LineReader, GivesAllLinesOrAnInputErrorForAnyBytes) {
  const std::vector<std::string> parts = {"x", " ", "ä", "\n", "\r\n", "\uFEFF", "\xC3", "\x8B"};
  expect_property([&] {
    std::string bytes;
    for (const auto& part :
         *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(parts)))
      bytes += part;
    try {
      const Index count = std::ssize(read(bytes + "\n"));
      RC_ASSERT(count == std::ranges::count(bytes, '\n') + 1);
    } catch (const InputError&) {
      RC_ASSERT(bytes.find_first_of("\xC3\x8B") != std::string::npos);
    }
  });
}

TEST(Encodings, ReadsTheNamedOneAndStillKnowsUnicode) {
  const auto read = [](std::string_view bytes, const std::string& encoding) {
    return read_lines(ScratchFolder().write("f", bytes), {.encoding = encoding});
  };
  const std::vector<std::string> expected = {"plain", "café €"};
  EXPECT_EQ(read("plain\r\ncaf\xE9 \x80", "windows-1252"), expected);
  EXPECT_EQ(read("plain\ncafé €\n", "windows-1252"), expected);
  EXPECT_EQ(read("\xFF\xFE\0\0x\0\0\0"s, "").at(0), "x");
  EXPECT_EQ(read("\x93\xFA\x96\x7B\n", "Shift_JIS").at(0), "日本");
  EXPECT_EQ(read(std::string_view("a\0\n\0\x3D\xD8\0\xDE", 8), "UTF-16LE").at(1), "😀");
  EXPECT_THAT([&] { read("\x93\xFA\n\x93\n", "Shift_JIS"); }, IsRefusedWith("f:2:", "Shift_JIS"));
  EXPECT_THAT([&] { read("ok\ncaf\xE9\n", ""); },
              IsRefusedWith("f:2:", "windows-1252", "-encoding"));
  EXPECT_THAT([&] { read("a", "klingon"); }, IsRefusedWith("not a known encoding"));
}

TEST(Encodings, KeepTheLinesAroundAnInvalidOne) {
  std::string bytes;
  for (int i = 0; i < 9000; ++i) bytes += i == 7000 ? "\x93\xFA\x93\n" : "\x93\xFA\x96\x7B\n";
  std::vector<std::string> expected(9000, "日本");
  expected[7000] = "";
  EXPECT_EQ(
      read_lines(ScratchFolder().write("f", bytes), {"Shift_JIS", ReadOptions::OnBadLine::skip}),
      expected);
}

TEST(BadLines, ThatAreSkippedKeepTheirPlaces) {
  const std::string bytes =
      "a\nb\xFF\n" + std::string(kMaxLineBytes + (1 << 20), 'x') + "\nc\uFEFFd";
  EXPECT_EQ(
      read_lines(ScratchFolder().write("f", bytes), {.on_bad_line = ReadOptions::OnBadLine::skip}),
      (std::vector<std::string>{"a", "", "", "cd"}));
}

}  // namespace
}  // namespace onmt::testing
