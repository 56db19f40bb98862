#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/data/corpus.h"

namespace onmt {

using Batch = std::vector<TokenPair>;
// The batches of one update, of all workers.
using Round = std::vector<Batch>;

Batch pairs_of(const Round& round);

// The pairs, times the longest source and target together.
Index padded_tokens(std::span<const TokenPair> pairs);

// Into nearly equal parts of at most `limit` padded tokens, or of one pair. 0 sets no limit.
std::vector<std::span<const TokenPair>> split(std::span<const TokenPair> batch, Index limit);

// "17 3 99". A line of the second data set is "2:17".
std::string line_numbers(std::span<const TokenPair> pairs);

}  // namespace onmt
