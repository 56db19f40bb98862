#include "onmt/io/decoders.h"

#include <unicode/utf16.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/legacy_encoding.h"

namespace onmt {
namespace {

using namespace std::string_view_literals;

using Piece = std::array<char, 1 << 16>;

class Unchanged : public ByteDecoder {
 public:
  std::size_t decode(std::string_view input, std::string& output) override {
    output += input;
    return input.size();
  }
};

class Gzip : public ByteDecoder {
 public:
  Gzip() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() override { inflateEnd(&stream_); }

  std::size_t decode(std::string_view input, std::string& output) override {
    // Zeros after a member are padding, as they are to gzip itself.
    if (is_between_members_ && (input.empty() || input[0] == '\0'))
      return std::min(input.find_first_not_of('\0'), input.size());

    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(piece_.data());
    stream_.avail_out = piece_.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      throw InputError("is a damaged gzip file ({}). Copy or download it again",
                       stream_.msg != nullptr ? stream_.msg : zError(status));
    output.append(piece_.data(), piece_.size() - stream_.avail_out);
    is_between_members_ = status == Z_STREAM_END;
    if (is_between_members_) inflateReset(&stream_);
    return input.size() - stream_.avail_in;
  }

  bool is_complete() const override { return is_between_members_; }

 private:
  z_stream stream_{};
  Piece piece_;
  bool is_between_members_ = false;
};

class Zstd : public ByteDecoder {
 public:
  Zstd() {
    if (!stream_) throw std::bad_alloc();
  }

  std::size_t decode(std::string_view input, std::string& output) override {
    if (is_between_frames_ && input.empty()) return 0;
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{piece_.data(), piece_.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0)
      throw InputError("cannot be unpacked ({}). Copy it again, or unpack it with zstd -d",
                       ZSTD_getErrorName(status));
    output.append(piece_.data(), to.pos);
    is_between_frames_ = status == 0;
    return from.pos;
  }

  bool is_complete() const override { return is_between_frames_; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Piece piece_;
  bool is_between_frames_ = false;
};

template <std::endian kOrder>
class Utf16 : public ByteDecoder {
 public:
  std::size_t decode(std::string_view input, std::string& output) override {
    std::size_t used = 0;
    while (used + 2 <= input.size()) {
      char32_t character = unit(input, used);
      if (U16_IS_LEAD(character)) {
        if (used + 4 > input.size()) break;
        if (const char32_t trail = unit(input, used + 2); U16_IS_TRAIL(trail))
          character = U16_GET_SUPPLEMENTARY(character, trail);
      }
      if (U_IS_SURROGATE(character))
        throw InputError("has half a UTF-16 character on line {}. Save it again, as UTF-8", line_);
      if (character == 0xFFFE)
        throw InputError("changes its byte order on line {}. Convert its parts before joining them",
                         line_);
      append_utf8(character, output);
      line_ += character == '\n' ? 1 : 0;
      used += 2 * U16_LENGTH(character);
    }
    return used;
  }

 private:
  static char32_t unit(std::string_view input, std::size_t at) {
    const std::uint8_t first = input[at];
    const std::uint8_t second = input[at + 1];
    return kOrder == std::endian::little ? second << 8 | first : first << 8 | second;
  }

  std::int64_t line_ = 1;
};

template <class Kind>
std::unique_ptr<ByteDecoder> make() {
  return std::make_unique<Kind>();
}

struct Signature {
  std::string_view bytes;  // '?' stands for any byte.
  std::unique_ptr<ByteDecoder> (*make_decoder)() = nullptr;
  std::string_view refusal;

  bool agrees_with(std::string_view start) const {
    const std::size_t length = std::min(start.size(), bytes.size());
    return std::ranges::equal(bytes.substr(0, length), start.substr(0, length),
                              [](char wanted, char got) { return wanted == '?' || wanted == got; });
  }
};

constexpr auto kCompressions = std::to_array<Signature>({
    {"\x1F\x8B", make<Gzip>},
    {"\x28\xB5\x2F\xFD", make<Zstd>},
    {"\x50\x2A\x4D\x18", make<Zstd>},  // A skippable frame, with which pzstd starts.
    {"BZh?1AY&SY", nullptr, "is compressed with bzip2. Unpack it with bzip2 -d"},
    {"\xFD\x37zXZ", nullptr, "is compressed with xz. Unpack it with xz -d"},
    {"\x5D\0\0"sv, nullptr, "is compressed with lzma. Unpack it with xz -d"},
    {"\x04\x22\x4D\x18", nullptr, "is compressed with lz4. Unpack it with lz4 -d"},
    {"\x1F\x9D", nullptr, "is compressed with compress. Unpack it with gzip -d"},
    {"7z\xBC\xAF", nullptr, "is a 7-Zip archive. Unpack it, and name the text file inside"},
    {"Rar!\x1A\x07", nullptr, "is a RAR archive. Unpack it, and name the text file inside"},
    {"PK\x03\x04", nullptr, "is a zip archive or an office file. Unpack it, or save it as text"},
});

constexpr auto kEncodings = std::to_array<Signature>({
    {"\xEF\xBB\xBF", make<Unchanged>},
    {"\xFF\xFE\0\0"sv, [] { return legacy_decoder("UTF-32LE"); }},
    {"\0\0\xFE\xFF"sv, [] { return legacy_decoder("UTF-32BE"); }},
    {"\xFF\xFE", make<Utf16<std::endian::little>>},
    {"\xFE\xFF", make<Utf16<std::endian::big>>},
});

std::unique_ptr<ByteDecoder> detect(std::span<const Signature> signatures, std::string_view start,
                                    bool is_whole, const std::string& encoding = "") {
  for (const Signature& signature : signatures) {
    if (!signature.agrees_with(start)) continue;
    if (start.size() < signature.bytes.size()) {
      // A whole line is text, and a pipe's writer may be waiting for the answer to it.
      if (is_whole || start.ends_with('\n')) continue;
      return nullptr;
    }
    if (signature.make_decoder == nullptr) throw InputError("{}", signature.refusal);
    return signature.make_decoder();
  }
  return encoding.empty() ? make<Unchanged>() : legacy_decoder(encoding);
}

}  // namespace

std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source, const std::string& name) {
  return decoded(std::move(source), name, [](std::string_view start, bool is_whole) {
    return detect(kCompressions, start, is_whole);
  });
}

std::unique_ptr<ByteSource> as_utf8(std::unique_ptr<ByteSource> source, const std::string& name,
                                    const std::string& encoding) {
  if (!encoding.empty()) check_encoding(encoding);
  return decoded(std::move(source), name, [encoding](std::string_view start, bool is_whole) {
    return detect(kEncodings, start, is_whole, encoding);
  });
}

}  // namespace onmt
