// Splits a line into fields, and reads a number from a field.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

#include "onmt/base/unicode.h"

namespace onmt {

// The parts of `text` between separators, without empty parts.
template <class Part = std::string_view>
std::vector<Part> split_at(std::string_view text, char separator) {
  std::vector<Part> parts;
  for_each_part(text, separator, [&](std::string_view part) { parts.emplace_back(part); });
  return parts;
}

// Splits at ASCII spaces and tabs only, since words in vocabulary files may hold other white space.
inline std::vector<std::string_view> split_at_blanks(std::string_view line) {
  std::vector<std::string_view> fields;
  for_each_part(line, ' ', [&](std::string_view part) {
    for_each_part(part, '\t', [&](std::string_view field) { fields.push_back(field); });
  });
  return fields;
}

// Nothing unless the whole field is a number.
template <class Number>
std::optional<Number> number_from(std::string_view field) {
  Number value{};
  const char* end = field.data() + field.size();
  const auto [stop, error] = std::from_chars(field.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace onmt
