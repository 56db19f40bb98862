#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/io/byte_source.h"

namespace onmt {

// Reads arrays in NumPy's .npy format, which may follow one another, as sequences. An array is
// [frames], [frames, size] or [sequences, frames, size]. Memory grows only as the bytes arrive.
class NpyArrays {
 public:
  NpyArrays(std::unique_ptr<ByteSource> bytes, std::string name)
      : bytes_(std::move(bytes)), name_(std::move(name)) {}

  // Reads the next sequence. Returns false at the end.
  bool next(std::vector<float>& values);
  // The number of values in each frame of the sequence that was read last.
  Index frame_size() const { return size_; }

 private:
  bool has(std::size_t count);
  std::string take(std::size_t count);
  void read_header();
  void parse_shape(std::string_view text);
  float number_at(Index index) const;
  [[noreturn]] void refuse(std::string_view cause) const;

  std::unique_ptr<ByteSource> bytes_;
  std::string name_;
  std::string buffer_;
  std::size_t taken_ = 0;
  bool is_exhausted_ = false;

  char kind_ = 'f';
  Index item_bytes_ = 0;
  bool is_big_endian_ = false;
  bool is_column_major_ = false;
  Index sequences_ = 0;
  Index frames_ = 0;
  Index size_ = 0;
  Index sequences_read_ = 0;
  std::string data_;  // The current sequence's bytes; in column-major order, the whole array's.
};

}  // namespace onmt
