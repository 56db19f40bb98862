// A text with its protected spans set aside.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/documents/passage.h"

namespace onmt {

struct Mark {
  enum class Kind {
    start_tag,
    end_tag,
    empty_tag,  // Comments too.
    space,      // A no-break space's entity, or a line break inside a sentence.
    sign,       // The entity of a character that the model may see, such as &amp;.
    opaque,     // A placeholder, an address or code, which needs a stand-in.
  };
  static constexpr std::size_t kNone = -1;

  Kind kind;
  std::string original;
  TextSpan span;                // What it left in the plain text: for a tag, nothing.
  std::size_t partner = kNone;  // The other tag of a pair. Pairs never cross.
  bool ends_sentence = false;
  bool stands_alone = false;  // A tag between two spaces, of which the sentence keeps one.
  // Whether a space was put between its stand-in and a word, as for "%dpx".
  bool touches_left = false;
  bool touches_right = false;

  bool is_term() const { return kind == Kind::sign || kind == Kind::opaque; }
};

// Which of the characters that a model writes would be taken for markup.
struct Escaping {
  bool tag_starts = false;  // A < before a name.
  bool less_than = false;
  bool ampersand = false;

  // Appends a span of `text`.
  void append(std::string_view text, TextSpan span, std::string& output) const;
};

struct MarkedText {
  MarkedText(std::string_view text, const Protection& protect);

  std::string plain;
  std::vector<Mark> marks;  // In order.
  Escaping escaping;
};

}  // namespace onmt
