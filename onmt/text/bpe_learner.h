#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onmt/text/bpe_codes.h"
#include "onmt/text/token_table.h"

namespace onmt {

// Learns byte-pair encoding (Sennrich et al., 2016) by repeatedly merging the most frequent pair of
// adjacent symbols.
//
// Words are linked lists, and each pair lists its positions. A merge therefore takes time in
// proportion to its occurrences, however long the words are.
class BpeMerger {
 public:
  struct Limits {
    Index min_count = 2;
    Index max_characters = INT64_MAX;  // The longest symbol that a merge may make.
  };

  explicit BpeMerger(const Limits& limits) : limits_(limits) {}

  void add_word(std::span<const std::string_view> symbols, Index count);

  struct Merge {
    std::string left;
    std::string right;
  };
  // Ties go to the lexicographically greatest pair, as in subword-nmt.
  std::optional<Merge> merge_next();

 private:
  using Symbol = std::int32_t;
  using Position = std::int32_t;
  using PairKey = std::uint64_t;
  static constexpr std::int32_t kNone = -1;

  struct Node {
    Symbol symbol;  // kNone once this node has been merged into the previous node.
    Position previous;
    Position next;
    Index word_count;
  };

  struct Occurrences {
    Index count = 0;
    std::vector<Position> positions;  // Of the left symbol. Some may be out of date.
    bool has_grown = false;           // The count has risen since the pair was queued.
  };

  struct Candidate {
    Index count;  // The count when the pair was queued. It may have fallen since.
    Symbol left;
    Symbol right;
  };

  static PairKey key_of(Symbol left, Symbol right) { return PairKey(left) << 32 | PairKey(right); }

  Symbol intern(std::string_view text);
  void count_pair_at(Position position, Index sign);
  bool ranks_below(const Candidate& a, const Candidate& b) const;
  void enqueue(const Candidate& candidate);
  std::optional<Candidate> take_best();
  void merge_at(Position position, Symbol merged);

  Limits limits_;
  TokenTable symbols_;
  std::vector<Index> characters_;  // The length of each symbol, in characters.
  std::vector<Node> nodes_;
  std::unordered_map<PairKey, Occurrences> pairs_;
  std::vector<PairKey> grown_;
  std::vector<Candidate> heap_;
};

// Returns the contents of a codes file with up to `merges` merges, the same as subword-nmt learns.
std::string learn_bpe(const std::unordered_map<std::string, Index>& word_counts, Index merges,
                      const BpeStyle& style);

}  // namespace onmt
