#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/text/token_table.h"

namespace onmt {

class Archive;
class ArchiveWriter;

using TokenId = std::int32_t;

// OpenNMT's special tokens, in its order.
inline constexpr TokenId kPad = 0, kUnknown = 1, kBegin = 2, kEnd = 3;
inline constexpr std::array<std::string_view, 4> kSpecialTokens = {"<blank>", "<unk>", "<s>",
                                                                   "</s>"};

// Tokens and their ids: the special tokens, then the words.
class Vocabulary {
 public:
  // The words must be distinct, and none of them special.
  explicit Vocabulary(const std::vector<std::string>& words);

  Index size() const { return tokens_.size(); }
  // Special tokens also give kUnknown, so that "</s>" in a text cannot end the sentence.
  TokenId id(std::string_view token) const;
  std::string_view token(TokenId id) const;

  // A copy with `words` appended, skipping any that the vocabulary already has.
  Vocabulary followed_by(const std::vector<std::string>& words) const;
  bool starts_with(const Vocabulary& other) const;

  void store(ArchiveWriter& archive, const std::string& name) const;
  static Vocabulary load(const Archive& archive, const std::string& name);

  bool operator==(const Vocabulary&) const = default;

 private:
  Vocabulary() = default;
  void start(Index word_count);
  bool add(std::string_view word);

  TokenTable tokens_;
};

}  // namespace onmt
