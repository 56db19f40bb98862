// Finds where a sentence's tags belong in its translation, from the word alignment.
#pragma once

#include <string_view>
#include <vector>

#include "onmt/documents/coded_text.h"
#include "onmt/documents/word_links.h"

namespace onmt {

struct PlacedTag {
  std::size_t code;
  std::size_t position;  // In the translation.
};

// Returns each code that is not a term once, in the order of the translation. Pairs nest as in the
// source, though siblings may swap. Tags whose partners are in other sentences keep their order.
std::vector<PlacedTag> place_tags(std::string_view source, const std::vector<InlineCode>& codes,
                                  const WordLinks& links);

}  // namespace onmt
