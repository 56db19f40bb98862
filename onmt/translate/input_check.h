#pragma once

#include <string_view>

#include "onmt/text/codec.h"

namespace onmt {

// Notices input that does not look like the text that the model was trained on.
class InputCheck {
 public:
  explicit InputCheck(const Codec& codec) : codec_(codec) {}

  void add(std::string_view line, const EncodedText& encoded);
  // Warns once of each kind of mismatch in the lines added so far.
  void warn();

 private:
  void check_language_tag(std::string_view line);
  std::string_view markers_in_vocabulary() const;

  const Codec& codec_;
  Index lines_ = 0;
  Index tokens_ = 0;
  Index unknown_ = 0;
  Index segmented_lines_ = 0;
  std::string_view marker_;
  bool has_warned_of_tag_ = false;
  bool has_warned_of_markers_ = false;
  bool has_warned_of_unknown_ = false;
};

}  // namespace onmt
