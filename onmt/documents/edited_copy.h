// A document with some of its bytes to be replaced, most of them by translations.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "onmt/base/index.h"
#include "onmt/documents/inline_content.h"
#include "onmt/documents/sentence.h"

namespace onmt {

struct SourceText {
  std::string text;
  // For a translation memory: the text as the document has it, if that differs, and its context.
  std::string stored_form;
  std::string context;
  std::optional<std::string> known;  // Its translation elsewhere in the document.
  Index line = 0;
  // If given, it says whether a stored translation may stand in the document.
  std::function<bool(std::string_view)> admits;
};

// It has the source's tags, placeholders and line breaks.
struct TargetText {
  std::string text;
  std::string failed_checks;  // Their names, with commas between them.
  bool is_stored = false;     // It comes from a memory, and so translates SourceText::stored_form.
};

// Positions are byte offsets in the original.
class EditedCopy {
 public:
  using Render = std::function<std::string(std::span<const TargetText> translations)>;
  using Escape = std::function<void(std::string_view text, std::string& output)>;

  explicit EditedCopy(std::string original) : original_(std::move(original)) {}

  const std::string& original() const { return original_; }
  std::string bytes(TextSpan span) const { return original_.substr(span.begin, span.size()); }
  // Counts from 1. It is quick for a position near the last one.
  Index line_at(std::size_t position);

  // Edits must not overlap. The second form writes what `render` makes of the texts' translations.
  void replace(TextSpan span, std::string text);
  void replace(TextSpan span, std::vector<SourceText> texts, Render render);
  // Replaces the span by the content's translation, unless the content has no words.
  void translate(TextSpan span, InlineContent content, Escape escape);

  const std::vector<SourceText>& texts() const { return texts_; }
  // Takes a translation for each of texts().
  std::string result(std::span<const TargetText> translations) const;

  // For a catalogue: how many of its entries are filled in, and how many are left alone.
  Index filled_entries = 0;
  Index untouched_entries = 0;

 private:
  struct Edit {
    TextSpan span;
    TextSpan texts;  // Indices into texts_.
    Render render;
  };

  std::string original_;
  std::vector<Edit> edits_;
  std::vector<SourceText> texts_;
  std::size_t counted_up_to_ = 0;
  Index line_ = 1;  // At that position.
};

}  // namespace onmt
