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

// The loop that learns byte-pair encoding (Sennrich et al., 2016): it joins the most frequent pair
// of neighbouring symbols, again and again.
//
// Words are linked lists, and each pair keeps the places where it occurs. A merge therefore costs
// as much as it has occurrences, however long the words are.
class BpeMerger {
 public:
  struct Limits {
    Index min_count = 2;
    Index max_characters = INT64_MAX;  // Of a merged symbol.
  };

  explicit BpeMerger(const Limits& limits) : limits_(limits) {}

  void add_word(std::span<const std::string_view> symbols, Index count);

  struct Merge {
    std::string left;
    std::string right;
  };
  // Of pairs that are equally frequent it takes the greatest, as subword-nmt does.
  std::optional<Merge> merge_next();

 private:
  using Symbol = std::int32_t;
  using Place = std::int32_t;
  using PairKey = std::uint64_t;
  static constexpr std::int32_t kNone = -1;

  struct Node {
    Symbol symbol;  // kNone once it has been merged into the node before it.
    Place previous;
    Place next;
    Index word_count;
  };

  struct Occurrences {
    Index count = 0;
    std::vector<Place> places;  // Of the left symbol. Some may be out of date.
    bool has_grown = false;     // Since it was last queued.
  };

  struct Candidate {
    Index count;  // When it was queued. It may have fallen since.
    Symbol left;
    Symbol right;
  };

  static PairKey key_of(Symbol left, Symbol right) { return PairKey(left) << 32 | PairKey(right); }

  Symbol intern(std::string_view text);
  void count_pair_at(Place place, Index sign);
  bool ranks_below(const Candidate& a, const Candidate& b) const;
  void enqueue(const Candidate& candidate);
  std::optional<Candidate> take_best();
  void merge_at(Place place, Symbol merged);

  Limits limits_;
  TokenTable symbols_;
  std::vector<Index> characters_;  // Of each symbol.
  std::vector<Node> nodes_;
  std::unordered_map<PairKey, Occurrences> pairs_;
  std::vector<PairKey> grown_;
  std::vector<Candidate> heap_;
};

// The text of a codes file with up to `merges` merges: the same ones as subword-nmt's, which takes
// the most frequent pair, the greatest of equals, and none that occurs only once.
std::string learn_bpe(const std::unordered_map<std::string, Index>& word_counts, Index merges,
                      const BpeStyle& style);

}  // namespace onmt
