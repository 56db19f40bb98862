// Finds the numbers of a text, and whether another language's text says the same ones.
#pragma once

#include <string>
#include <vector>

#include "onmt/documents/sentence.h"

namespace onmt {

// Digits, with the separators between them.
struct Number {
  TextSpan span;
  // In ASCII, without leading zeros. Groups of thousands are joined, so 1,250.5 is 1250 and 5.
  std::vector<std::string> parts;
  std::vector<std::string> groups;  // Every run of digits.
  bool is_time = false;
  bool is_before_noon = false;     // "a.m." follows it.
  std::size_t sign_size = 0;       // Of the minus sign before the span.
  bool has_scale = false;          // A word such as "million", or a unit such as 万, multiplies it.
  bool has_scale_word = false;     // That word is "million" or its like, written out.
  bool may_be_short_year = false;  // As in "the 90s" and "2016-17".
};

// If `end` lies inside a number, as after the 1 of 1,250, returns that number's end.
std::size_t end_of_number(std::string_view text, std::size_t end);

class NumberedText {
 public:
  // `text` must outlive this object. `language` may be empty.
  NumberedText(std::string_view text, std::string language);

  const std::vector<Number>& numbers() const { return numbers_; }
  // Whether this text has another text's number: in digits, in words, or on the other clock.
  bool says(const Number& number) const;
  // Whether this text has the number in digits, but less often than the other text has it.
  bool says_less_often(const Number& number, const NumberedText& other) const;
  // Whether this text has "11" for "11 million". It knows only for some languages.
  bool lacks_scale_of(const Number& number) const;
  // Whether this text has a negative number, in signs or in words.
  bool says_minus() const;
  bool says_per_cent() const;
  // One of this text's numbers, with the separators of another language.
  std::string written_for(const Number& number, const std::string& language) const;

 private:
  bool says_in_words(const Number& number) const;

  std::string_view text_;
  std::string language_;
  std::vector<Number> numbers_;
};

}  // namespace onmt
