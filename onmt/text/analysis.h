// What LISA says about a sentence, and how that is written as the target side of a pair.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

// Words count from 0. A part that is not known is empty.
struct Analysis {
  static constexpr Index kMaxWords = 1000;
  // These start the tokens of a line. A head is written as its distance from the word.
  static constexpr std::string_view kTag = "tag=", kPredicateTag = "predicate=", kHead = "head=",
                                    kRelation = "rel=";

  std::vector<std::string> tags;  // Parts of speech.
  std::vector<Index> heads;       // The root is its own head.
  std::vector<std::string> relations;
  std::optional<std::vector<Index>> predicates;
  std::vector<std::string> roles;  // For each predicate, a BIO tag for each word, between spaces.

  // The tags, heads, relations, and each predicate's roles, each a token for every word.
  std::string to_line() const;
  static Analysis from_line(std::string_view line);
};

// A word whose heads lead back to it, other than a root, if there is one.
std::optional<Index> first_word_in_cycle(std::span<const Index> heads);

}  // namespace onmt
