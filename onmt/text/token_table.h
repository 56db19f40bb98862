#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

// Interns strings, numbering them in order of insertion. It uses three flat arrays rather than a
// node per string, because a model's vocabularies are loaded at every start.
class TokenTable {
 public:
  explicit TokenTable(Index expected_size = 0);

  Index size() const { return std::ssize(offsets_) - 1; }
  std::string_view operator[](Index number) const {
    return std::string_view(text_).substr(offsets_[number],
                                          offsets_[number + 1] - offsets_[number]);
  }

  std::optional<Index> find(std::string_view token) const;
  // Returns the token's number, new or not.
  Index insert(std::string_view token);

  bool operator==(const TokenTable& other) const {
    return text_ == other.text_ && offsets_ == other.offsets_;
  }

 private:
  static constexpr std::int32_t kFree = -1;

  // The stored hash saves most string comparisons while probing.
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t number = kFree;
  };

  std::size_t slot_of(std::string_view token, std::uint32_t hash) const;
  void grow();

  std::string text_;
  std::vector<Index> offsets_ = {0};
  std::vector<Slot> slots_;  // Linear probing; a power of two, at most half full.
};

// Distinct tokens, and how often each occurs.
struct CountedTokens {
  TokenTable tokens;
  std::vector<Index> counts;

  void add(std::string_view token, Index count = 1) {
    const Index number = tokens.insert(token);
    if (number == std::ssize(counts)) counts.push_back(0);
    counts[number] += count;
  }
};

}  // namespace onmt
