#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "onmt/base/thread_pool.h"
#include "onmt/text/token_table.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

struct VocabularyLimits {
  Index size = 0;  // Without the special tokens. 0: no limit.
  Index min_frequency = 0;
};

// How often each token occurs. A hash assigns each distinct token to one thread, so no token is
// held twice, however many threads there are.
class TokenCounts {
 public:
  explicit TokenCounts(ThreadPool& pool) : pool_(&pool), shards_(pool.size()) {}

  // The lines hold tokens with one space between them.
  void add(std::span<const std::string_view> lines);
  // Adds every character that occurs, at a count of 0, as a fallback for unknown subwords.
  void add_characters();

  // Most frequent first, and ties in byte order.
  Vocabulary vocabulary(const VocabularyLimits& limits) const;

 private:
  struct alignas(64) Shard : CountedTokens {};  // Threads share no cache line.

  Index shard_of(std::string_view token) const;

  ThreadPool* pool_;
  std::vector<Shard> shards_;
};

}  // namespace onmt
