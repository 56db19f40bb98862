// Batches of sentence pairs, and splitting a batch into parts (micro-batches) that fit in memory.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/data/corpus.h"

namespace onmt {

using Batch = std::vector<TokenPair>;
// The batches of one update, of all workers.
using GlobalBatch = std::vector<Batch>;

Batch pairs_of(const GlobalBatch& batches);

// The number of pairs, times the sum of the longest source's and longest target's lengths.
Index padded_tokens(std::span<const TokenPair> pairs);

// Nearly equal parts of at most `limit` padded tokens, or of one pair. A limit of 0 gives one part.
std::vector<std::span<const TokenPair>> split(std::span<const TokenPair> batch, Index limit);

// The pairs' corpus lines, as "17 3 99". A line of the second data set is "2:17".
std::string line_numbers(std::span<const TokenPair> pairs);

}  // namespace onmt
