// Streams of bytes that never wait for more input than their reader needs.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace onmt {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Appends some bytes, perhaps none, and reads the file at most once. False at the end.
  virtual bool pull(std::string& output) = 0;
  // Whether pull() would return without waiting.
  virtual bool is_ready() = 0;
};

// "-" is standard input.
std::unique_ptr<ByteSource> open_bytes(std::string path);
// Checks now a file that is opened later: it must be readable, and must not be an output too.
void announce_input(const std::string& path);

// Returns at least `bytes` bytes, unless the source ends first.
std::string pull_start(ByteSource& source, std::size_t bytes);
// Gives `start`, which was pulled from `rest` to look at, and then what remains, if anything.
std::unique_ptr<ByteSource> put_back(std::string start, std::unique_ptr<ByteSource> rest);

// Gives the bytes a piece at a time. They must outlive the result.
std::unique_ptr<ByteSource> bytes_in_memory(std::string_view bytes);

// On the first pull, reads enough bytes to hold a file signature, and lets `wrap` replace the whole
// stream with one that decodes it. A shorter first line is enough too, since the writer of a pipe
// may be waiting for the answer to that line.
using WrapSource = std::function<void(std::string_view start, std::unique_ptr<ByteSource>& bytes)>;
std::unique_ptr<ByteSource> wrapped_by_signature(std::unique_ptr<ByteSource> source,
                                                 WrapSource wrap);

// A decompressor or a converter of encodings. Its InputError is a sentence that lacks only its
// subject, the file's name.
class ByteDecoder {
 public:
  using DecodeBuffer = std::array<char, 1 << 16>;

  ByteDecoder& operator=(ByteDecoder&&) = delete;  // Also forbids copies.
  virtual ~ByteDecoder() = default;

  // Appends a bounded number of bytes, and returns how many bytes of `input` it used.
  virtual std::size_t decode(std::string_view input, bool is_last, std::string& output) = 0;
  // Whether the input may end here.
  virtual bool is_complete() const = 0;
};

std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source, std::string name,
                                    std::unique_ptr<ByteDecoder> decoder);

}  // namespace onmt
