// Byte-level BPE, as in GPT-2 and BART (Radford et al., 2019). Its files write each byte as one
// printable character, such as "Ġ" for a space. Our pieces are plain text instead, with a word mark
// for a space and "<0xE2>" for a byte that is not part of a whole, visible character.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "onmt/text/token_table.h"

namespace onmt {

class ByteBpe {
 public:
  // `merges` has a line for each merge, earliest first: two symbols with a space between them.
  explicit ByteBpe(std::string_view merges);

  // Our piece for one of the files' symbols.
  static std::string piece_of(std::string_view symbol);

  // The pieces, with one space between them.
  std::string split(std::string_view text) const;

 private:
  void append_pieces(std::string_view word, std::string& pieces) const;

  TokenTable symbols_;                                     // As bytes.
  std::unordered_map<std::uint64_t, std::int32_t> ranks_;  // By the numbers of a merge's symbols.
};

}  // namespace onmt
