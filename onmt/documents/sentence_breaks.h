// Where a text may be cut.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/function_ref.h"

namespace onmt {

// The offsets at which a line's second and later sentences start. `language` may be empty.
std::vector<std::size_t> sentence_starts(std::string_view line, const std::string& language);

// The best place to halve a sentence that is too long: after a clause, a word or at worst a
// character. Zero if there is none.
std::size_t place_to_halve(std::string_view sentence, FunctionRef<bool(std::size_t)> is_allowed);

}  // namespace onmt
