// libarchive reads xz, bzip2 and lz4. It does not check gzip's checksum, and on a pipe it waits
// for a whole block, so gzip and zstd go to their own libraries.
#include <archive.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/io/decoders.h"

namespace onmt {
namespace {

using namespace std::string_view_literals;

class GzipDecoder : public ByteDecoder {
 public:
  GzipDecoder() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  std::size_t decode(std::string_view input, bool /*is_last*/, std::string& output) override {
    // Zeros after a member are padding, as they are to gzip itself.
    if (is_between_members_ && (input.empty() || input[0] == '\0'))
      return std::min(input.find_first_not_of('\0'), input.size());

    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_out = buffer_.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      throw InputError("is a damaged gzip file ({}). Copy or download it again",
                       stream_.msg != nullptr ? stream_.msg : zError(status));
    output.append(buffer_.data(), buffer_.size() - stream_.avail_out);
    is_between_members_ = status == Z_STREAM_END;
    if (is_between_members_) inflateReset(&stream_);
    return input.size() - stream_.avail_in;
  }

  bool is_complete() const override { return is_between_members_; }

 private:
  z_stream stream_{};
  DecodeBuffer buffer_;
  bool is_between_members_ = false;
};

class ZstdDecoder : public ByteDecoder {
 public:
  ZstdDecoder() {
    if (!stream_) throw std::bad_alloc();
  }

  std::size_t decode(std::string_view input, bool /*is_last*/, std::string& output) override {
    if (is_between_frames_ && input.empty()) return 0;
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{buffer_.data(), buffer_.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0)
      throw InputError("cannot be unpacked ({}). Copy it again, or unpack it with zstd -d",
                       ZSTD_getErrorName(status));
    output.append(buffer_.data(), to.pos);
    is_between_frames_ = status == 0;
    return from.pos;
  }

  bool is_complete() const override { return is_between_frames_; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  DecodeBuffer buffer_;
  bool is_between_frames_ = false;
};

class LibarchiveSource : public ByteSource {
 public:
  LibarchiveSource(std::unique_ptr<ByteSource> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {
    if (!reader_) throw std::bad_alloc();
    archive_read_support_filter_xz(reader_.get());
    archive_read_support_filter_bzip2(reader_.get());
    archive_read_support_filter_lz4(reader_.get());
    archive_read_support_format_raw(reader_.get());
    archive_read_support_format_empty(reader_.get());
  }

  bool pull(std::string& output) override {
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    archive_entry* entry = nullptr;
    if (input_bytes_ == 0) {
      status_ = archive_read_open(reader_.get(), this, nullptr, supply_input, nullptr);
      if (status_ == ARCHIVE_OK) status_ = archive_read_next_header(reader_.get(), &entry);
    }
    if (status_ == ARCHIVE_OK)
      status_ = archive_read_data_block(reader_.get(), &block, &size, &offset);
    if (failure_) std::rethrow_exception(failure_);
    // libarchive passes a file with a damaged header through, and stops at a damaged later header.
    if (status_ < ARCHIVE_OK || archive_filter_count(reader_.get()) < 2 ||
        (status_ == ARCHIVE_EOF && has_unused_input()))
      throw InputError("'{}' is damaged or cut short. Copy or download it again.", name_);
    if (size > 0) output.append(static_cast<const char*>(block), size);
    return status_ == ARCHIVE_OK;
  }

  bool is_ready() override { return source_->is_ready(); }

 private:
  static la_ssize_t supply_input(archive* /*reader*/, void* owner, const void** block) {
    auto& self = *static_cast<LibarchiveSource*>(owner);
    try {
      self.input_ = pull_start(*self.source_, 1);
    } catch (...) {  // An exception must not pass through C code.
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    self.input_bytes_ += std::ssize(self.input_);
    *block = self.input_.data();
    return std::ssize(self.input_);
  }

  bool has_unused_input() {
    return archive_filter_bytes(reader_.get(), -1) < input_bytes_ ||
           !pull_start(*source_, 1).empty();
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::string input_;
  la_int64_t input_bytes_ = 0;
  int status_ = ARCHIVE_OK;
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(),
                                                                 archive_read_free};
};

// Each signature with its message.
constexpr auto kRefusedFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\x5D\0\0"sv, "is compressed with lzma. Unpack it with xz -d"},
    {"\x1F\x9D", "is compressed with compress. Unpack it with gzip -d"},
    {"7z\xBC\xAF", "is a 7-Zip archive. Unpack it, and name the text file inside"},
    {"Rar!\x1A\x07", "is a RAR archive. Unpack it, and name the text file inside"},
    {"PK\x03\x04", "is a zip archive or an office file. Unpack it, or save it as text"},
});

}  // namespace

std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source, const std::string& name) {
  return wrapped_by_signature(std::move(source), [name](std::string_view start, auto& bytes) {
    for (const auto& [signature, refusal] : kRefusedFormats)
      if (start.starts_with(signature)) throw InputError("'{}' {}.", name, refusal);
    // "BZh" is followed by a level, then by the signature of a block or of the stream's end.
    const bool is_bzip2 =
        start.starts_with("BZh") && (start.ends_with("1AY&SY") || start.ends_with("\x17rE8P\x90"));
    const bool is_xz = start.starts_with("\xFD\x37zXZ");
    const bool is_lz4 = start.starts_with("\x04\x22\x4D\x18");
    // pzstd starts its files with a skippable frame.
    const bool is_zstd =
        start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18");
    if (start.starts_with("\x1F\x8B"))
      bytes = decoded(std::move(bytes), name, std::make_unique<GzipDecoder>());
    else if (is_zstd)
      bytes = decoded(std::move(bytes), name, std::make_unique<ZstdDecoder>());
    else if (is_bzip2 || is_xz || is_lz4)
      bytes = std::make_unique<LibarchiveSource>(std::move(bytes), name);
  });
}

}  // namespace onmt
