// Finds the places of a sentence's tags in its translation.
#pragma once

#include <string_view>
#include <vector>

#include "onmt/documents/marked_text.h"
#include "onmt/documents/word_links.h"

namespace onmt {

struct PlacedTag {
  std::size_t mark;
  std::size_t position;  // In the translation.
};

// Gives each mark that is no term once, in the order of the translation. Pairs nest as in the
// source, though siblings may change places. Tags whose partners are elsewhere keep their order.
std::vector<PlacedTag> place_tags(std::string_view source, const std::vector<Mark>& marks,
                                  const WordLinks& links);

}  // namespace onmt
