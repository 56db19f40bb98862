#include "onmt/text/subword_model.h"

#include <fmt/format.h>
#include <sentencepiece_processor.h>

#include <charconv>
#include <mutex>
#include <protozero/pbf_writer.hpp>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/decoders.h"
#include "onmt/text/vocabulary.h"

namespace onmt {
namespace {

// The Unicode non-character that stands for a literal word mark in the text.
constexpr std::string_view kLiteralWordMark = "\uFDD0";

// Field numbers and values from sentencepiece_model.proto.
namespace proto {
enum Model { kPieces = 1, kTrainerSpec = 2, kNormalizerSpec = 3 };
enum Piece { kText = 1, kScore = 2, kType = 3 };
enum PieceType { kNormal = 1, kUnknownPiece = 2, kControl = 3 };
enum TrainerSpec { kModelType = 3, kSize = 4, kUnkId = 40, kBosId = 41, kEosId = 42, kPadId = 43 };
constexpr int kBpeType = 2;
constexpr int kNormalizerName = 1;
}  // namespace proto

void write_piece(protozero::pbf_writer& model, const SubwordModel::Piece& piece,
                 proto::PieceType type = proto::kNormal) {
  protozero::pbf_writer entry(model, proto::kPieces);
  entry.add_string(proto::kText, piece.text);
  entry.add_float(proto::kScore, piece.score);
  entry.add_enum(proto::kType, type);
}

void write_bpe_specs(protozero::pbf_writer& model, Index size) {
  {
    protozero::pbf_writer trainer(model, proto::kTrainerSpec);
    trainer.add_enum(proto::kModelType, proto::kBpeType);
    trainer.add_int32(proto::kSize, std::int32_t(size));
    trainer.add_int32(proto::kUnkId, kUnknown);
    trainer.add_int32(proto::kBosId, kBegin);
    trainer.add_int32(proto::kEosId, kEnd);
    trainer.add_int32(proto::kPadId, kPad);
  }
  protozero::pbf_writer(model, proto::kNormalizerSpec)
      .add_string(proto::kNormalizerName, "identity");
}

}  // namespace

// The model is parsed on first use, because that takes milliseconds and translation never splits
// target text.
class SubwordModel::State {
 public:
  explicit State(std::string serialized) : serialized_(std::move(serialized)) {}

  const std::string& serialized() const { return serialized_; }

  std::vector<std::string> encode(const std::string& text) const {
    std::vector<std::string> pieces;
    const auto status = processor().Encode(text, &pieces);
    require(status.ok(), "SentencePiece failed: {}", status.message());
    return pieces;
  }

  const sentencepiece::SentencePieceProcessor& processor() const {
    std::call_once(parsed_, [&] { status_ = processor_.LoadFromSerializedProto(serialized_); });
    if (!status_.ok())
      throw InputError("The stored SentencePiece model cannot be read: {}. Make the file anew.",
                       status_.message());
    return processor_;
  }

 private:
  std::string serialized_;
  mutable std::once_flag parsed_;
  mutable sentencepiece::util::Status status_;
  mutable sentencepiece::SentencePieceProcessor processor_;
};

SubwordModel::SubwordModel(std::string serialized)
    : state_(std::make_shared<const State>(std::move(serialized))) {}

SubwordModel SubwordModel::of_bpe_pieces(std::span<const Piece> pieces) {
  std::string serialized;
  protozero::pbf_writer model(serialized);
  write_piece(model, {"<pad>", 0}, proto::kControl);
  write_piece(model, {"<unk>", 0}, proto::kUnknownPiece);
  write_piece(model, {"<s>", 0}, proto::kControl);
  write_piece(model, {"</s>", 0}, proto::kControl);
  for (const Piece& piece : pieces) write_piece(model, piece);
  write_bpe_specs(model, std::ssize(kSpecialTokens) + std::ssize(pieces));
  return SubwordModel(serialized);
}

// Entries of a repeated field may stand anywhere in a protocol buffer, so they can be appended.
SubwordModel SubwordModel::with_pieces(std::span<const Piece> added) const {
  std::string extended = serialized();
  protozero::pbf_writer model(extended);
  for (const Piece& piece : added) write_piece(model, piece);
  return SubwordModel(extended);
}

std::string SubwordModel::escaped(std::string_view text) {
  return replaced(text, kWordMark, kLiteralWordMark);
}

std::string SubwordModel::byte_piece(char byte) {
  return fmt::format("<0x{:02X}>", std::uint8_t(byte));
}

Index SubwordModel::size() const { return state_->processor().GetPieceSize(); }

const std::string& SubwordModel::serialized() const { return state_->serialized(); }

std::vector<SubwordModel::Piece> SubwordModel::pieces() const {
  const sentencepiece::SentencePieceProcessor& processor = state_->processor();
  std::vector<Piece> list;
  for (int id = 0; id < processor.GetPieceSize(); ++id)
    if (!processor.IsControl(id) && !processor.IsUnknown(id))
      list.push_back({processor.IdToPiece(id), processor.GetScore(id)});
  return list;
}

// SentencePiece does not expose a model's type, but only unigram models support n-best encoding.
bool SubwordModel::is_unigram() const {
  std::vector<std::vector<int>> alternatives;
  return state_->processor().NBestEncode("a", 2, &alternatives).ok();
}

std::string SubwordModel::split(std::string_view text) const {
  const sentencepiece::SentencePieceProcessor& processor = state_->processor();
  std::string result;
  const auto append = [&](std::string_view piece) {
    result.append(result.empty() ? "" : " ").append(piece);
  };
  for (const std::string& piece : state_->encode(escaped(text))) {
    if (processor.IsUnknown(processor.PieceToId(piece)))
      for_each_character(piece, append);
    else
      append(piece);
  }
  return result;
}

std::string SubwordModel::split_verbatim(std::string_view text) const {
  return fmt::to_string(fmt::join(state_->encode(std::string(text)), " "));
}

SubwordModel SubwordModel::read(const std::string& path) {
  constexpr std::size_t kMaxModelBytes = 256 << 20;
  SubwordModel model(pull_start(*unpacked(open_bytes(path), path), kMaxModelBytes));
  try {
    model.size();
  } catch (const InputError&) {
    throw InputError("'{}' is not a SentencePiece model. Name its .model file.", path);
  }
  return model;
}

std::string SubwordModel::join(std::span<const std::string> pieces) {
  std::string text;
  for (const std::string& piece : pieces) {
    unsigned char byte = 0;
    if (is_byte(piece) && std::from_chars(&piece[3], &piece[5], byte, 16).ptr == &piece[5])
      text += char(byte);
    else
      text += piece;
  }
  if (valid_utf8_length(text) < text.size())
    for (const char32_t character : code_points(std::exchange(text, {})))
      append_utf8(character, text);
  text = replaced(replaced(text, {"\0", 1}, " "), kWordMark, " ");
  return replaced(text, kLiteralWordMark, kWordMark);
}

}  // namespace onmt
