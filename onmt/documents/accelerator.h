#pragma once

#include <string>
#include <string_view>

namespace onmt {

// The mark of a label's keyboard shortcut, as in "_File", "&File" or "~File".
class Accelerator {
 public:
  // Takes the mark out of the label, if that has exactly one. `marker` is the catalogue's, or 0.
  Accelerator(std::string& label, char marker);

  // Marks the same letter in the translation, or else its first letter.
  std::string marked(std::string translation) const;

 private:
  char marker_ = 0;
  char32_t key_ = 0;
};

}  // namespace onmt
