// OpenNMT's case feature. Case changes a character at a time, in no particular language.
#pragma once

#include <string>
#include <string_view>

#include "onmt/base/index.h"

namespace onmt {

// The values are how the feature is written.
enum class Casing : char { none = 'N', lower = 'L', upper = 'U', capitalized = 'C', mixed = 'M' };

// Of a word that had `casing` before `letter`, which is its letter number `position`, from 0.
Casing casing_after(Casing casing, char32_t letter, Index position);

Casing casing_of(std::string_view word);
std::string lowered(std::string_view word);
// Mixed case comes back capitalised.
std::string with_casing(std::string_view word, Casing casing);

}  // namespace onmt
