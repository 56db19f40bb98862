// How each type of option is read from text and written back.
#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>

#include "onmt/base/error.h"
#include "onmt/base/options.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

using Words = Option::Words;

const Words& one_or_more(const Words& words) {
  if (words.empty()) throw InputError("needs a value");
  return words;
}

const std::string& exactly_one(const Words& words) {
  if (one_or_more(words).size() > 1)
    throw InputError("takes one value, but '{}' follows '{}'", words[1], words[0]);
  return words[0];
}

std::optional<bool> as_bool(const Words& words) {
  if (words.empty()) return true;
  for (const char* word : {"true", "1", "yes", "on"})
    if (boost::iequals(exactly_one(words), word)) return true;
  for (const char* word : {"false", "0", "no", "off"})
    if (boost::iequals(exactly_one(words), word)) return false;
  return std::nullopt;
}

bool to_bool(const Words& words) {
  if (const std::optional<bool> value = as_bool(words)) return *value;
  throw InputError("needs true or false, not '{}'", words[0]);
}

void check_range(double value, const Range& range, std::string_view word) {
  if (value < range.low || (range.excludes_low && value == range.low))
    throw InputError("must be {} {}, not {}", range.excludes_low ? "above" : "at least", range.low,
                     word);
  if (value > range.high || (range.excludes_high && value == range.high))
    throw InputError("must be {} {}, not {}", range.excludes_high ? "below" : "at most", range.high,
                     word);
}

// from_chars ignores the locale, and reads 010 as ten.
template <class Number>
Number to_number(std::string_view word, const Range& range) {
  Number value{};
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(double(value)))
    throw InputError("needs {}, not '{}'",
                     std::is_integral_v<Number> ? "a whole number" : "a number such as 0.5", word);
  check_range(double(value), range, word);
  return value;
}

template <class Number>
std::vector<Number> to_numbers(const Words& words, const Range& range) {
  std::vector<Number> numbers;
  for (const std::string& word : words)
    for_each_part(replaced(word, ",", " "), ' ', [&](std::string_view part) {
      numbers.push_back(to_number<Number>(part, range));
    });
  if (numbers.empty()) throw InputError("needs a value");
  return numbers;
}

template <class T>
Words to_words(const T& value) {
  std::string word = fmt::to_string(value);
  return word.empty() ? Words{} : Words{std::move(word)};
}

template <class T>
Words to_words(const std::optional<T>& value) {
  return value ? to_words(*value) : Words{};
}

template <class T>
Words to_words(const std::vector<T>& values) {
  Words words;
  for (const T& value : values) words.push_back(fmt::to_string(value));
  return words;
}

template <class T, class Parse>
Option bind(std::string_view name, T& field, std::string_view help, const char* placeholder,
            Parse parse) {
  return {.name = std::string(name),
          .help = std::string(help),
          .placeholder = placeholder,
          .set = [&field, parse](const Words& words) { field = parse(words); },
          .get = [&field] { return to_words(field); }};
}

template <class Number>
auto number_in(Range range) {
  return [range](const Words& words) { return to_number<Number>(exactly_one(words), range); };
}

}  // namespace

Option& Option::as_switch(std::string on, const std::string& off) {
  help += fmt::format(" Alone, it means {}.", on);
  set = [set_value = set, on = Words{std::move(on)},
         off = off.empty() ? default_value : Words{off}](const Words& words) {
    const std::optional<bool> is_on = as_bool(words);
    set_value(!is_on ? words : *is_on ? on : off);
  };
  return *this;
}

Option& OptionSet::operator()(Text name, bool& field, Text help) {
  return add(bind(name, field, help, "", to_bool));
}

Option& OptionSet::operator()(Text name, std::string& field, Text help) {
  return add(bind(name, field, help, "TEXT", exactly_one));
}

Option& OptionSet::operator()(Text name, std::vector<std::string>& field, Text help) {
  return add(bind(name, field, help, "TEXT...", one_or_more));
}

Option& OptionSet::operator()(Text name, Index& field, Text help, Range range) {
  return add(bind(name, field, help, "N", number_in<Index>(range)));
}

Option& OptionSet::operator()(Text name, double& field, Text help, Range range) {
  return add(bind(name, field, help, "X", number_in<double>(range)));
}

Option& OptionSet::operator()(Text name, std::optional<Index>& field, Text help, Range range) {
  return add(bind(name, field, help, "N", number_in<Index>(range)));
}

Option& OptionSet::operator()(Text name, std::optional<double>& field, Text help, Range range) {
  return add(bind(name, field, help, "X", number_in<double>(range)));
}

Option& OptionSet::operator()(Text name, std::vector<Index>& field, Text help, Range range) {
  const auto parse = [range](const Words& words) { return to_numbers<Index>(words, range); };
  return add(bind(name, field, help, "N...", parse));
}

Option& OptionSet::operator()(Text name, std::vector<double>& field, Text help, Range range) {
  const auto parse = [range](const Words& words) { return to_numbers<double>(words, range); };
  return add(bind(name, field, help, "X...", parse));
}

Option& OptionSet::add_choice(Text name, Text help, const Choices<int>& choices,
                              const std::function<int()>& get,
                              const std::function<void(int)>& set) {
  Words names;
  for (const auto& choice : choices) names.emplace_back(choice.first);
  const auto set_by_name = [=](const Words& words) {
    for (const auto& [word, value] : choices)
      if (boost::iequals(word, exactly_one(words))) return set(value);
    throw InputError("must be one of {}; not '{}'", fmt::join(names, ", "), words[0]);
  };
  const auto get_name = [=] {
    for (const auto& [word, value] : choices)
      if (value == get()) return Words{std::string(word)};
    return Words{};
  };
  return add({.name = std::string(name),
              .help = std::string(help),
              .placeholder = fmt::to_string(fmt::join(names, "|")),
              .set = set_by_name,
              .get = get_name});
}

}  // namespace onmt
