// Sequences of dense vectors, or frames. docs/vectors.md says what is read from each kind of file.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onmt/io/line_reader.h"

namespace onmt {

inline constexpr Index kMaxSequenceValues = 1 << 26;

struct FrameSequence {
  std::string key;            // Empty if the file has none.
  Index line = 0;             // Its first line; in a binary file, its number.
  std::vector<float> values;  // [frames, frame size], all finite.
  bool is_bad = false;        // The sequence is skipped, and has no values.
};

class FrameReader {
 public:
  explicit FrameReader(std::string name) : name_(std::move(name)) {}
  virtual ~FrameReader() = default;

  // False at the end.
  virtual bool next(FrameSequence& sequence) = 0;
  // Whether sequences can be matched only by key.
  virtual bool needs_keys() const { return false; }

  const std::string& name() const { return name_; }
  // 0 until a frame has been read.
  Index frame_size() const { return frame_size_; }
  void expect_frame_size(Index size) { frame_size_ = size; }

 protected:
  // An error message, or empty if the size is valid. All frames must have the first frame's size.
  std::string problem_with_size(Index size);

 private:
  std::string name_;
  Index frame_size_ = 0;
};

// Detects the format from the content.
std::unique_ptr<FrameReader> open_frames(const std::string& path, const ReadOptions& reading);

std::unique_ptr<FrameReader> open_kaldi(LineReader lines);
std::unique_ptr<FrameReader> open_npy(std::unique_ptr<ByteSource> bytes, const std::string& name,
                                      const ReadOptions& reading);
std::unique_ptr<FrameReader> open_npz(const std::string& path, const ReadOptions& reading);

}  // namespace onmt
