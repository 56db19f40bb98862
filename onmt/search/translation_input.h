#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "onmt/search/translate_file.h"
#include "onmt/text/codec.h"
#include "onmt/text/line_reader.h"

namespace onmt {

// Lines that are translated together.
struct InputWindow {
  std::vector<std::string> keys;  // With -idx_files.
  std::vector<std::string> lines;
  std::vector<std::string> references;
  std::vector<EncodedText> sources;
  std::vector<EncodedText> targets;
};

// The source and, with -tgt, its references.
class TranslationInput {
 public:
  explicit TranslationInput(const TranslateOptions& options);

  // Empty at the end. From a pipe it takes what has arrived, so that a dialogue is possible.
  InputWindow next_window(const Codec& source, const Codec& target);

 private:
  bool next_source(std::string& line);
  std::string reference_for(const InputWindow& window);
  EncodedText encoded(const std::string& line, const Codec& codec, LineReader& reader) const;
  [[noreturn]] void refuse_line_counts();

  const TranslateOptions& options_;
  LineReader source_;
  std::optional<LineReader> reference_;
  std::unordered_map<std::string, std::string> references_by_key_;
};

}  // namespace onmt
