// Copies a stream with some of its bytes replaced, many of them by translations.
#pragma once

#include <functional>

#include "onmt/documents/document.h"
#include "onmt/documents/sentence.h"

namespace onmt {

// Places are counted in bytes from the start of the stream.
class EditedCopy {
 public:
  using Render = std::function<std::string(std::span<const std::string> translations)>;

  EditedCopy(OutputFile& output, TranslateTexts translate)
      : output_(output), translate_(translate) {}

  // What is pulled from the result is the original. It must not outlive this.
  std::unique_ptr<ByteSource> watch(std::unique_ptr<ByteSource> source);
  // Of what has been read, and not yet settled.
  std::string_view from(std::size_t begin) const {
    return std::string_view(held_).substr(begin - written_);
  }
  std::string_view bytes(TextSpan span) const { return from(span.begin).substr(0, span.size()); }

  // Edits never overlap.
  void replace(TextSpan span, std::string text);
  void replace(TextSpan span, std::vector<std::string> texts, Render render);

  // Says that all edits before `position`, and none after it, have been made.
  void settle(std::size_t position);
  void finish() { write_up_to(written_ + held_.size()); }

 private:
  struct Edit {
    TextSpan span;
    TextSpan texts;  // By number.
    Render render;
  };

  void write_up_to(std::size_t position);

  OutputFile& output_;
  TranslateTexts translate_;
  std::string held_;
  std::size_t written_ = 0;
  std::vector<Edit> edits_;
  std::vector<std::string> texts_;
};

}  // namespace onmt
