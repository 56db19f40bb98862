#pragma once

#include <optional>

#include "onmt/commands/translate_file.h"
#include "onmt/io/output_file.h"

namespace onmt {

// What onmt-translate writes for lines of input, as text or as JSON Lines.
class LineOutputs {
 public:
  struct Line {
    const std::string& key;
    const std::string& source;
    const std::optional<PairScore>& reference;
  };

  explicit LineOutputs(const TranslateOptions& options);

  void write(const Line& line, const TextJob& job, std::span<const Translation> n_best);
  void write_score(const Line& line);
  void commit();

 private:
  void write_text(const std::string& key, const std::string& text, std::string_view ending);

  bool is_json_;
  bool with_score_;
  OutputFile text_;
  std::optional<OutputFile> attention_;
  Index lines_ = 0;
};

}  // namespace onmt
