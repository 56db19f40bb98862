#include "onmt/documents/accelerator.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

// The offsets of the characters that lie outside tags, entities, placeholders and addresses.
std::vector<std::size_t> places_in_prose(std::string_view text) {
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t code =
        std::max({tag_length(text, at), entity_length(text, at), address_length(text, at),
                  placeholder_length(text, at, /*takes_doubtful=*/true)});
    if (code == 0) places.push_back(at);
    at += std::max(code, first_character(text.substr(at)).size());
  }
  return places;
}

// Inside a word, the mark may belong to a name such as max_size or R&D.
bool is_part_of_name(std::string_view label, std::size_t mark) {
  TextSpan word{mark, mark + 1};
  while (is_word_character(character_before(label, word.begin)))
    word.begin -= U8_LENGTH(character_before(label, word.begin));
  while (is_word_character(character_at(label, word.end)))
    word.end += U8_LENGTH(character_at(label, word.end));
  if (word.begin == mark) return false;
  return u_isupper(UChar32(character_at(label, mark + 1))) != 0 || label.ends_with('.') ||
         (label[mark] == '_' && mark - word.begin >= 3 && word.end - mark > 3 &&
          u_islower(UChar32(character_at(label, word.begin))) != 0);
}

}  // namespace

Accelerator::Accelerator(std::string& label, char marker) {
  const std::string markers = marker != 0 ? std::string(1, marker) : "_&~";
  if (label.find_first_of(markers) == std::string::npos) return;
  const std::vector<std::size_t> places = places_in_prose(label);
  for (const char candidate : markers) {
    std::vector<std::size_t> marks, doubled;
    for (const std::size_t at : places)
      if (label[at] == candidate && (doubled.empty() || doubled.back() + 1 != at))
        (label[at + 1] == candidate ? doubled : marks).push_back(at);
    if (marks.size() != 1) continue;
    const std::size_t at = marks[0];
    const char32_t key = character_at(label, at + 1);
    if (!is_letter(key) || !std::ranges::binary_search(places, at + 1) ||
        (marker == 0 && is_part_of_name(label, at)))
      continue;
    marker_ = candidate;
    key_ = key;
    doubled.push_back(at);
    std::ranges::sort(doubled, std::greater());
    for (const std::size_t place : doubled) label.erase(place, 1);
    return;
  }
}

std::string Accelerator::marked(std::string translation) const {
  if (marker_ == 0) return translation;
  const std::vector<std::size_t> places = places_in_prose(translation);
  const auto merit = [&](std::size_t at) {
    const char32_t c = character_at(translation, at);
    if (!is_letter(c) || !is_word_character(c) || (c >= 0xAC00 && c <= 0xD7A3)) return 0;
    if (u_tolower(UChar32(c)) != u_tolower(UChar32(key_))) return c < 0x80 ? 2 : 1;
    return is_inside_word(translation, at) ? 3 : 4;
  };
  const auto best = std::ranges::max_element(places, {}, merit);
  const bool has_key = best != places.end() && merit(*best) > 0;
  if (!has_key) {  // Chinese, Japanese and Korean name the key in brackets.
    std::string key = {'(', marker_};
    append_utf8(u_toupper(UChar32(key_)), key);
    translation.insert(translation.find_last_not_of(" \n.:") + 1, key + ")");
  }
  // A marker that stands for itself is written twice.
  for (auto place = places.rbegin(); place != places.rend(); ++place)
    if (has_key && (*place == *best || translation[*place] == marker_))
      translation.insert(*place, 1, marker_);
  return translation;
}

}  // namespace onmt
