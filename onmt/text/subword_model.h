// SentencePiece (Kudo and Richardson, 2018), kept lossless: it gets text that is already
// normalised, and changes nothing in it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

enum class SubwordKind { automatic, none, bpe, unigram, character };

// Starts a piece that starts a word.
inline constexpr std::string_view kWordMark = "▁";

// Cheap to copy, and thread-safe.
class SubwordModel {
 public:
  // Takes the contents of a .model file.
  explicit SubwordModel(std::string serialized);

  struct Piece {
    std::string text;
    float score;  // A log-probability; in BPE, the earlier merge has the higher one.
  };
  // It adds the special tokens.
  static SubwordModel of_bpe_pieces(std::span<const Piece> pieces);
  // They must be new to it.
  SubwordModel with_pieces(std::span<const Piece> added) const;

  // Somebody's own model, with whatever normalisation it has.
  static SubwordModel read(const std::string& path);

  // Text as the library gets it, with any literal word mark hidden.
  static std::string escaped(std::string_view text);

  // A character that has no piece can be written as its bytes, each like "<0xE2>".
  static std::string byte_piece(char byte);
  static bool is_byte(std::string_view piece) {
    return piece.size() == 6 && piece.starts_with("<0x") && piece.ends_with('>');
  }

  Index size() const;
  const std::string& serialized() const;

  // Without the special tokens.
  std::vector<Piece> pieces() const;
  bool is_unigram() const;

  // The pieces, with one space between them. An unseen character is a piece of its own.
  std::string split(std::string_view text) const;
  // As other toolkits get them from the library: a run of unseen characters is one piece.
  std::string split_verbatim(std::string_view text) const;
  static std::string join(std::span<const std::string> pieces);

  bool operator==(const SubwordModel& other) const { return serialized() == other.serialized(); }

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace onmt
