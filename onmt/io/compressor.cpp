#include "onmt/io/compressor.h"

#define ZLIB_CONST
#include <strings.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <filesystem>

#include "onmt/base/error.h"

namespace onmt {
namespace {

using CompressedPiece = std::array<char, 1 << 15>;

class GzipCompressor final : public Compressor {
 public:
  GzipCompressor() {
    constexpr int kGzipHeader = 16;
    constexpr int kMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipHeader,
                     kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  GzipCompressor(const GzipCompressor&) = delete;
  GzipCompressor& operator=(const GzipCompressor&) = delete;
  ~GzipCompressor() override { deflateEnd(&stream_); }

  std::string compress(std::string_view bytes, Flush flush) override {
    require(bytes.size() <= UINT32_MAX, "too much to compress at once");
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = uInt(bytes.size());
    std::string result;
    CompressedPiece piece;
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream_.avail_out = piece.size();
      deflate(&stream_, std::array{Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH}.at(int(flush)));
      result.append(piece.data(), piece.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
    if (flush == Flush::finish) deflateReset(&stream_);
    return result;
  }

 private:
  z_stream stream_{};
};

class ZstdCompressor final : public Compressor {
 public:
  ZstdCompressor() {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  std::string compress(std::string_view bytes, Flush flush) override {
    const auto directive = std::array{ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end}.at(int(flush));
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    std::string result;
    CompressedPiece piece;
    while (true) {
      ZSTD_outBuffer output{piece.data(), piece.size(), 0};
      const std::size_t pending = ZSTD_compressStream2(context_.get(), &output, &input, directive);
      require(ZSTD_isError(pending) == 0, "zstd failed: {}", ZSTD_getErrorName(pending));
      result.append(piece.data(), output.pos);
      if (flush == Flush::none ? input.pos == input.size : pending == 0) return result;
    }
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

}  // namespace

std::unique_ptr<Compressor> Compressor::for_name(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension();
  if (strcasecmp(extension.c_str(), ".gz") == 0) return std::make_unique<GzipCompressor>();
  if (strcasecmp(extension.c_str(), ".zst") == 0) return std::make_unique<ZstdCompressor>();
  return nullptr;
}

}  // namespace onmt
