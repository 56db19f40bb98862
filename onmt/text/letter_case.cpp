#include "onmt/text/letter_case.h"

#include <unicode/uchar.h>

#include "onmt/base/unicode.h"

namespace onmt {

Casing casing_after(Casing casing, char32_t letter, Index position) {
  const bool is_upper = u_isupper(UChar32(letter)) != 0;
  const bool is_lower = u_islower(UChar32(letter)) != 0;
  switch (casing) {
    case Casing::none:
      if (!is_upper && !is_lower) return casing;
      return position > 0 ? Casing::mixed : is_upper ? Casing::capitalized : Casing::lower;
    case Casing::lower:
      return is_lower ? casing : Casing::mixed;
    case Casing::capitalized:
      if (position == 1) return is_upper ? Casing::upper : casing;
      return is_lower ? casing : Casing::mixed;
    case Casing::upper:
      return is_upper ? casing : Casing::mixed;
    default:
      return casing;
  }
}

Casing casing_of(std::string_view word) {
  Casing casing = Casing::none;
  Index letters = 0;
  for (const char32_t c : code_points(word))
    if (u_isalpha(UChar32(c)) != 0) casing = casing_after(casing, c, letters++);
  return casing;
}

std::string lowered(std::string_view word) {
  std::string result;
  for (const char32_t c : code_points(word))
    append_utf8(u_isupper(UChar32(c)) != 0 ? u_tolower(UChar32(c)) : c, result);
  return result;
}

std::string with_casing(std::string_view word, Casing casing) {
  bool raises = casing == Casing::upper || casing == Casing::capitalized || casing == Casing::mixed;
  std::string result;
  for (const char32_t c : code_points(word)) {
    const bool is_letter = u_isalpha(UChar32(c)) != 0;
    append_utf8(raises && is_letter ? u_toupper(UChar32(c)) : c, result);
    if (is_letter && casing != Casing::upper) raises = false;
  }
  return result;
}

}  // namespace onmt
