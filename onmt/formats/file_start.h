// What the start of a file tells before it is read.
#pragma once

#include <string>
#include <string_view>

namespace onmt {

inline constexpr std::size_t kLookedAtBytes = 1 << 20;

// Its whole lines, with LF, from the first character that is not blank.
std::string first_lines(std::string text);

// What an XML declaration or a PO header names, if that is not Unicode.
std::string declared_encoding(std::string_view start);

}  // namespace onmt
