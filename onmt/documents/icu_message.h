// The plurals and selects of ICU's MessageFormat, as in "{n, plural, one {# dog} other {# dogs}}".
#pragma once

#include <string_view>
#include <vector>

#include "onmt/documents/sentence.h"

namespace onmt {

struct MessageSyntax {
  TextSpan span;
  std::string_view example;  // For a plural's #: a number that goes with its branch.
};

// Everything but the branches' texts, in order, if a plural or a select starts at byte `at`.
std::vector<MessageSyntax> icu_message_syntax(std::string_view text, std::size_t at);

}  // namespace onmt
