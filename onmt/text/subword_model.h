// A SentencePiece model (Kudo and Richardson, 2018), or an imported model's byte-level BPE. The
// models that onmt learns are lossless: they get text that is already normalised, and apply no
// normalisation of their own.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/text/sentencepiece_file.h"

namespace onmt {

enum class SubwordKind { automatic, none, bpe, unigram, character };

// The prefix of the first piece of a word.
inline constexpr std::string_view kWordMark = "▁";

// Cheap to copy, and thread-safe.
class SubwordModel {
 public:
  // Takes the contents of a .model file.
  explicit SubwordModel(std::string serialized);

  // Takes the contents of a merges.txt; see ByteBpe.
  static SubwordModel of_byte_merges(std::string merges);

  using Piece = SentencePieceFile::Piece;
  // A BPE model of the special tokens followed by `pieces`.
  static SubwordModel of_bpe_pieces(std::span<const Piece> pieces);
  // A copy with more pieces, none of which may be in the model already.
  SubwordModel with_pieces(std::span<const Piece> added) const;

  // Reads a user's .model file, which may have its own normalisation.
  static SubwordModel read(const std::string& path);

  // Replaces each literal word mark, which SentencePiece would turn into a space.
  static std::string escaped(std::string_view text);

  // A character that has no piece can be written as its bytes, each like "<0xE2>".
  static std::string byte_piece(char byte);
  static bool is_byte(std::string_view piece) {
    return piece.size() == 6 && piece.starts_with("<0x") && piece.ends_with('>');
  }

  bool is_byte_level() const;
  const std::string& serialized() const;

  // These three, like with_pieces(), refuse byte-level BPE. pieces() leaves out the special tokens.
  Index size() const;
  std::vector<Piece> pieces() const;
  bool is_unigram() const;

  // The pieces, with one space between them. An unseen character is a piece of its own.
  std::string split(std::string_view text) const;
  // Splits exactly as SentencePiece does: no escaping, and a run of unseen characters is one piece.
  std::string split_verbatim(std::string_view text) const;
  static std::string join(std::span<const std::string> pieces);

  bool operator==(const SubwordModel& other) const { return serialized() == other.serialized(); }

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace onmt
