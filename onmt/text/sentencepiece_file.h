// The contents of a SentencePiece .model file, which is a protocol buffer. Only the fields that
// affect how text is split are kept.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onmt {

struct SentencePieceFile {
  // The numbers are those of sentencepiece_model.proto.
  enum class Type { normal = 1, unknown, control, user_defined, unused, byte };

  struct Piece {
    std::string text;
    float score = 0;  // A log-probability; in BPE, the earlier merge has the higher one.
    Type type = Type::normal;
  };

  std::vector<Piece> pieces;  // One of them is of the type unknown.
  bool is_bpe = false;        // Otherwise it is a unigram model.
  std::string character_map;  // The compiled normalisation rules. Empty for none.

  // `serialized` must be a model that SentencePiece has accepted.
  static SentencePieceFile parse(std::string_view serialized);
  // The model falls back on bytes if it has byte pieces.
  std::string serialize() const;
  // Appends one piece to a serialized model.
  static void append(const Piece& piece, std::string& serialized);
};

}  // namespace onmt
