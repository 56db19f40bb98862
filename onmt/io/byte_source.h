// Streams of bytes that never wait for more input than their reader needs.
#pragma once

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
// For a file that is opened later: refuses it now if it is unreadable or is also an output.
void announce_input(const std::string& path);

// Pulls until it has that many bytes, or all.
std::string pull_start(ByteSource& source, std::size_t bytes);
// Gives `start`, which was pulled from `rest` to look at, and then what remains.
std::unique_ptr<ByteSource> put_back(std::string start, std::unique_ptr<ByteSource> rest);

// One step from a file's bytes towards UTF-8. It throws InputError with the cause and the remedy.
class ByteDecoder {
 public:
  virtual ~ByteDecoder() = default;

  // Appends a bounded number of bytes, and returns how many of `input` it used.
  virtual std::size_t decode(std::string_view input, std::string& output) = 0;
  // Says that no more input will come than has been offered.
  virtual void end_input() {}

  // Whether the input may end here.
  virtual bool is_complete() const { return true; }
};

// Chooses a decoder by a stream's first bytes, or none if it has to see more of them.
using Detector = std::function<std::unique_ptr<ByteDecoder>(std::string_view start, bool is_whole)>;

std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source, std::string name,
                                    Detector detect);

}  // namespace onmt
