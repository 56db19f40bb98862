// Inspects the start of a file, to detect its format and encoding.
#pragma once

#include <string>
#include <string_view>

namespace onmt {

inline constexpr std::size_t kLookedAtBytes = 1 << 20;

// The whole lines of `text`, with LF line ends, from the first character that is not blank.
std::string first_lines(std::string text);

// The encoding that an XML declaration or a PO header names. Empty if there is none, or it is UTF.
std::string declared_encoding(std::string_view start);

}  // namespace onmt
