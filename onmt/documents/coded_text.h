// Separates a text into plain text and inline codes. As in XLIFF, an inline code is anything that
// translation must not change: a tag, an entity, a placeholder or an address.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/documents/passage.h"

namespace onmt {

struct InlineCode {
  enum class Kind {
    start_tag,
    end_tag,
    empty_tag,    // Also a comment, or an emoji or a mark that the model does not know.
    space,        // A no-break space's entity, or a line break inside a sentence.
    entity,       // The entity of a character that the model may see, such as &amp;.
    placeholder,  // A placeholder, an address or <code>. The model sees a number as its stand-in.
  };
  static constexpr std::size_t kNone = -1;

  Kind kind;
  std::string original;
  TextSpan span;                // Its span in the plain text; empty for a tag.
  std::size_t partner = kNone;  // The index of the other tag of a pair. Pairs never cross.
  bool ends_sentence = false;
  std::string_view stand_in;     // For a placeholder whose value is known to be like this.
  bool is_enclosed = false;      // A placeholder that includes its quotation marks or brackets.
  bool is_unknown_word = false;  // It has letters that the model does not know.
  bool stands_alone = false;     // A tag between two spaces, of which the sentence keeps one.
  // Whether a space was put between its stand-in and a word, as for "%dpx".
  bool touches_left = false;
  bool touches_right = false;

  bool is_term() const { return kind == Kind::entity || kind == Kind::placeholder; }
};

// Which characters of a translation must be escaped, so as not to be read as markup.
struct Escaping {
  bool tag_starts = false;  // A < before a name.
  bool less_than = false;
  bool ampersand = false;

  // Appends a span of `text` to `output`, escaped.
  void append(std::string_view text, TextSpan span, std::string& output) const;
};

struct CodedText {
  CodedText(std::string_view text, const PassageOptions& options);

  std::string plain;
  std::vector<InlineCode> codes;  // In the order of the text.
  Escaping escaping;
};

}  // namespace onmt
