// A document's text with its inline codes, such as a paragraph with a link. The text to translate
// has a short tag or placeholder for each code, and needs no escaping.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/function_ref.h"

namespace onmt {

// Appends a part of a translation to a document, escaped for the document's format.
using AppendEscaped = FunctionRef<void(std::string_view text, std::string& output)>;

class InlineContent {
 public:
  static constexpr std::string_view kName = "onmt_", kBoundaryName = "onmt_break";
  static constexpr std::size_t kNone = -1;

  enum class Kind {
    start,
    end,
    mark,         // It stands between words, as an image or a bookmark does.
    placeholder,  // It stands for words.
    boundary,     // It ends a sentence.
  };
  struct Code {
    Kind kind;
    std::string bytes;
    bool keeps_order = false;   // Among the codes that have this set.
    std::size_t start = kNone;  // For an end code, the index of its start code.
    bool may_overlap = false;   // Set on both codes of a pair that need not nest.
  };
  // Some translated text, and the index of the code that follows it.
  struct Piece {
    std::string_view text;
    std::size_t code = kNone;
  };

  void add_text(std::string_view text);
  // Returns the code's index.
  std::size_t add(Code code);

  const std::string& text() const { return text_; }
  bool has_words() const { return has_words_; }
  std::vector<Code>& codes() { return codes_; }
  const std::vector<Code>& codes() const { return codes_; }

  // The pieces have each code once, nested as in the source, whatever the translation is.
  std::vector<Piece> pieces_of(std::string_view translation) const;
  std::string restored(std::string_view translation, AppendEscaped append) const;

 private:
  std::string stand_in(std::size_t index) const;
  bool is_well_formed(const std::vector<std::size_t>& order) const;

  std::string text_;
  std::vector<Code> codes_;
  bool has_words_ = false;
};

}  // namespace onmt
