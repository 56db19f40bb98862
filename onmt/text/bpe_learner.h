#pragma once

#include <string>
#include <unordered_map>

#include "onmt/text/bpe_codes.h"

namespace onmt {

// The text of a codes file with up to `merges` merges: the same ones as subword-nmt's, which takes
// the most frequent pair, the greatest of equals, and none that occurs only once.
std::string learn_bpe(const std::unordered_map<std::string, Index>& word_counts, Index merges,
                      const BpeStyle& style);

}  // namespace onmt
