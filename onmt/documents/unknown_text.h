// Finds the characters that a model never saw, so that they can go around the model.
#pragma once

#include <functional>
#include <string_view>

namespace onmt {

struct UnknownText {
  enum class Kind {
    none,  // The model may read these bytes.
    mark,  // An emoji or a punctuation mark, which the sentence can do without.
    word,  // A name or a sign, which needs a stand-in.
  };

  Kind kind;
  std::size_t length;
};

// Looks at the word or the character that starts at byte `at`.
UnknownText unknown_text_at(std::string_view text, std::size_t at,
                            const std::function<bool(std::string_view character)>& knows);

}  // namespace onmt
