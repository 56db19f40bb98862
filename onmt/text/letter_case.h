// OpenNMT's case feature. Case is mapped one character at a time, independently of the language.
#pragma once

#include <string>
#include <string_view>

#include "onmt/base/index.h"

namespace onmt {

// Each value is the letter that is written as the feature.
enum class Casing : char { none = 'N', lower = 'L', upper = 'U', capitalized = 'C', mixed = 'M' };

// The casing of a word after `letter` is appended. `position` counts the letters before it.
Casing casing_after(Casing casing, char32_t letter, Index position);

Casing casing_of(std::string_view word);
std::string lowered(std::string_view word);
// Mixed case comes back capitalised.
std::string with_casing(std::string_view word, Casing casing);

}  // namespace onmt
