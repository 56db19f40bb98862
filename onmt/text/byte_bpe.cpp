#include "onmt/text/byte_bpe.h"

#include <unicode/uchar.h>

#include <array>
#include <queue>

#include "onmt/base/unicode.h"
#include "onmt/text/subword_model.h"

namespace onmt {
namespace {

// The character that stands for each byte. Visible Latin-1 stands for itself, and the other bytes
// take the code points from 256 on.
constexpr std::array<char32_t, 256> kByteAlphabet = [] {
  std::array<char32_t, 256> alphabet{};
  char32_t next = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool is_visible = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    alphabet.at(byte) = is_visible ? byte : next++;
  }
  return alphabet;
}();

std::string bytes_of_symbol(std::string_view symbol) {
  std::string bytes;
  for (const char32_t character : code_points(symbol))
    bytes +=
        char(character < 256 ? Index(character)
                             : std::ranges::find(kByteAlphabet, character) - kByteAlphabet.begin());
  return bytes;
}

std::string piece_of_bytes(std::string_view bytes) {
  std::string piece;
  while (!bytes.empty()) {
    const std::string_view start = bytes.substr(0, valid_utf8_length(bytes.substr(0, 4)));
    const std::string_view character = start.empty() ? start : first_character(start);
    const bool is_plain = !character.empty() && !is_blank(character) &&
                          std::uint8_t(character[0]) >= ' ' && character != kWordMark;
    if (is_plain)
      piece += character;
    else
      piece += bytes[0] == ' ' ? std::string(kWordMark) : SubwordModel::byte_piece(bytes[0]);
    bytes.remove_prefix(is_plain ? character.size() : 1);
  }
  return piece;
}

enum class CharacterClass { letter, number, space, other, end };

CharacterClass class_of_first(std::string_view text) {
  if (text.empty()) return CharacterClass::end;
  const auto character = UChar32(code_points(first_character(text))[0]);
  if ((U_GET_GC_MASK(character) & U_GC_L_MASK) != 0) return CharacterClass::letter;
  if ((U_GET_GC_MASK(character) & U_GC_N_MASK) != 0) return CharacterClass::number;
  return u_isUWhiteSpace(character) != 0 ? CharacterClass::space : CharacterClass::other;
}

// Merges never cross the end of a word: an English contraction, or a run of one class with the
// space before it. A run of white space leaves its last character to the next word.
std::size_t first_word_size(std::string_view text) {
  for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"})
    if (text.starts_with(ending)) return ending.size();
  std::size_t end = text.size() > 1 && text[0] == ' ' ? 1 : 0;
  const CharacterClass kind = class_of_first(text.substr(end));
  std::size_t last = 0;
  while (class_of_first(text.substr(end)) == kind)
    end += first_character(text.substr(last = end)).size();
  return kind == CharacterClass::space && end < text.size() && last > 0 ? last : end;
}

std::uint64_t key_of_merge(Index left, Index right) { return std::uint64_t(left) << 32 | right; }

}  // namespace

ByteBpe::ByteBpe(std::string_view merges) {
  for_each_part(merges, '\n', [&](std::string_view line) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos || line.starts_with("#version")) return;
    const Index left = symbols_.insert(bytes_of_symbol(line.substr(0, space)));
    const Index right = symbols_.insert(bytes_of_symbol(line.substr(space + 1)));
    ranks_.emplace(key_of_merge(left, right), std::int32_t(ranks_.size()));
  });
}

std::string ByteBpe::piece_of(std::string_view symbol) {
  return piece_of_bytes(bytes_of_symbol(symbol));
}

// A piece is known by its first byte, and `ends` gives its end. A queue holds the possible merges,
// so that a long word takes n log n steps.
void ByteBpe::append_pieces(std::string_view word, std::string& pieces) const {
  const Index size = std::ssize(word);
  constexpr Index kMerged = -1;
  std::vector<Index> ends(size), previous(size);
  using Merge = std::array<Index, 4>;  // The rank, and the three bounds of the two pieces.
  std::priority_queue<Merge, std::vector<Merge>, std::greater<>> queue;
  const auto offer = [&](Index start) {
    if (start < 0 || ends[start] == size) return;
    const Index middle = ends[start], end = ends[middle];
    const auto left = symbols_.find(word.substr(start, middle - start));
    const auto right = symbols_.find(word.substr(middle, end - middle));
    if (!left || !right) return;
    if (const auto rank = ranks_.find(key_of_merge(*left, *right)); rank != ranks_.end())
      queue.push({rank->second, start, middle, end});
  };

  for (Index i = 0; i < size; ++i) {
    ends[i] = i + 1;
    previous[i] = i - 1;
  }
  for (Index i = 0; i < size; ++i) offer(i);
  while (!queue.empty()) {
    const auto [rank, start, middle, end] = queue.top();
    queue.pop();
    if (ends[start] != middle || ends[middle] != end) continue;
    ends[start] = end;
    ends[middle] = kMerged;
    if (end < size) previous[end] = start;
    offer(previous[start]);
    offer(start);
  }
  for (Index start = 0; start < size; start = ends[start])
    pieces.append(pieces.empty() ? "" : " ")
        .append(piece_of_bytes(word.substr(start, ends[start] - start)));
}

std::string ByteBpe::split(std::string_view text) const {
  std::string pieces;
  while (!text.empty()) {
    const std::size_t size = first_word_size(text);
    append_pieces(text.substr(0, size), pieces);
    text.remove_prefix(size);
  }
  return pieces;
}

}  // namespace onmt
