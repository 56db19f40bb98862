// The directives of the format strings that gettext knows, such as c-format's %zu.
#pragma once

#include <set>

#include "onmt/documents/inline_content.h"

namespace onmt {

// A message of a PO file, with a placeholder for each directive.
class FormatString {
 public:
  // `flags` are the entry's, such as ", fuzzy, c-format".
  FormatString(std::string_view message, std::string_view flags);

  const InlineContent& content() const { return content_; }
  // The translation with the directives put back, and with what would start another one escaped.
  std::string restored(std::string_view translation) const;
  // Whether a finished translation, such as a memory's, has this message's directives.
  bool admits(std::string_view translation, bool may_omit) const;

 private:
  // Without the numbers of their arguments, which a translation may add.
  std::multiset<std::string> directives() const;

  std::string flags_;
  InlineContent content_;
  std::string_view doubled_;  // The characters that are written twice, to stand for themselves.
};

}  // namespace onmt
