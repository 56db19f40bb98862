#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "onmt/formats/frames/frame_reader.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/codec.h"

namespace onmt {

struct InputOptions {
  std::string src;
  std::string tgt;
  Index batch_size = 30;
  bool idx_files = false;
  ReadOptions reading;
};

// Consecutive input lines, which are read and then processed together.
struct InputWindow {
  std::vector<std::string> keys;  // With -idx_files.
  std::vector<std::string> lines;
  std::vector<std::string> references;
  std::vector<EncodedText> sources;
  std::vector<EncodedText> targets;

  // The output for line i: its key, if it has one, and then `text`.
  std::string answer(std::size_t i, const std::string& text) const;
};

// Reads and encodes -src, as lines or as sequences of feature vectors, with the references in -tgt.
class InputReader {
 public:
  // `lines` is the source, if the caller has opened it.
  InputReader(InputOptions options, Codec source, Codec target,
              std::optional<LineReader> lines = {});

  const std::string& name() const { return frames_ ? frames_->name() : lines_->name(); }

  // Empty at the end of the input. From a pipe it takes only the lines that have arrived.
  InputWindow next_window();

 private:
  bool add_line(InputWindow& window);
  bool add_frames(InputWindow& window);
  std::string reference_for(const InputWindow& window);
  EncodedText encoded(const std::string& line, const Codec& codec, LineReader& reader) const;
  [[noreturn]] void refuse_line_counts();

  InputOptions options_;
  Codec source_;
  Codec target_;
  std::optional<LineReader> lines_;
  std::unique_ptr<FrameReader> frames_;
  Index count_ = 0;
  std::optional<LineReader> reference_;
  std::unordered_map<std::string, std::string> references_by_key_;
};

}  // namespace onmt
