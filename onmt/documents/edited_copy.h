// Copies a stream with some of its bytes replaced, many of them by translations.
#pragma once

#include <functional>

#include "onmt/documents/document.h"
#include "onmt/documents/sentence.h"

namespace onmt {

// Positions are byte offsets from the start of the input.
class EditedCopy {
 public:
  using Render = std::function<std::string(std::span<const std::string> translations)>;

  EditedCopy(WriteBytes write, TranslateTexts translate) : write_(write), translate_(translate) {}

  // Wraps `source`, to record the bytes that are read. The result must not outlive this object.
  std::unique_ptr<ByteSource> watch(std::unique_ptr<ByteSource> source);
  // Input bytes that have been read and not yet written.
  std::string_view from(std::size_t begin) const {
    return std::string_view(held_).substr(begin - written_);
  }
  std::string_view bytes(TextSpan span) const { return from(span.begin).substr(0, span.size()); }

  // Edits must not overlap. The second form writes what `render` makes of the texts' translations.
  void replace(TextSpan span, std::string text);
  void replace(TextSpan span, std::vector<std::string> texts, Render render);

  // Promises that all edits before `position`, and none after it, are made, so that those bytes may
  // be written.
  void settle(std::size_t position);
  void finish() { write_up_to(written_ + held_.size()); }

 private:
  struct Edit {
    TextSpan span;
    TextSpan texts;  // Indices into texts_.
    Render render;
  };

  void write_up_to(std::size_t position);

  WriteBytes write_;
  TranslateTexts translate_;
  std::string held_;
  std::size_t written_ = 0;
  std::vector<Edit> edits_;
  std::vector<std::string> texts_;
};

}  // namespace onmt
