#include "onmt/text/subword_model.h"

#include <fmt/format.h>
#include <sentencepiece_processor.h>

#include <charconv>
#include <mutex>
#include <optional>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/decoders.h"
#include "onmt/text/byte_bpe.h"
#include "onmt/text/vocabulary.h"

namespace onmt {
namespace {

// The Unicode non-character that stands for a literal word mark in the text.
constexpr std::string_view kLiteralWordMark = "\uFDD0";

// Undoes byte_piece(), wherever it stands in a piece.
std::string bytes_of_piece(std::string_view piece) {
  std::string bytes;
  while (!piece.empty()) {
    unsigned char byte = piece[0];
    const bool is_escape = SubwordModel::is_byte(piece.substr(0, 6)) &&
                           std::from_chars(&piece[3], &piece[5], byte, 16).ptr == &piece[5];
    bytes += is_escape ? char(byte) : piece[0];
    piece.remove_prefix(is_escape ? 6 : 1);
  }
  return bytes;
}

}  // namespace

// The model is parsed on first use, because that takes milliseconds and translation never splits
// target text.
class SubwordModel::State {
 public:
  explicit State(std::string serialized, bool is_byte_level = false)
      : serialized_(std::move(serialized)), is_byte_level_(is_byte_level) {}

  bool is_byte_level() const { return is_byte_level_; }

  const std::string& serialized() const { return serialized_; }

  // SentencePiece joins a run of unknown characters into one piece, in quadratic time. So a long
  // run is cut, and its parts are joined here.
  std::vector<std::string> encode(std::string_view text) const {
    std::size_t end = cut_in_unknown_run(text);
    std::vector<std::string> pieces = encode_whole(text.substr(0, end));
    while (end < text.size()) {
      text.remove_prefix(end);
      end = cut_in_unknown_run(text);
      std::vector<std::string> more = encode_whole(text.substr(0, end));
      auto next = more.begin() + (more[0] == kWordMark ? 1 : 0);
      pieces.back().append(*next, next->starts_with(kWordMark) ? kWordMark.size() : 0);
      std::move(next + 1, more.end(), std::back_inserter(pieces));
    }
    return pieces;
  }

  const sentencepiece::SentencePieceProcessor& processor() const {
    if (is_byte_level_)
      throw InputError(
          "The model has byte-level BPE, whose pieces cannot be sampled or extended. Leave out "
          "-subword_sampling and -update_vocab merge.");
    std::call_once(parsed_, [&] { status_ = processor_.LoadFromSerializedProto(serialized_); });
    if (!status_.ok())
      throw InputError("The stored SentencePiece model cannot be read: {}. Make the file anew.",
                       status_.message());
    return processor_;
  }

  const ByteBpe& byte_bpe() const {
    std::call_once(parsed_, [&] { byte_bpe_.emplace(serialized_); });
    return *byte_bpe_;
  }

 private:
  std::vector<std::string> encode_whole(std::string_view text) const {
    std::vector<std::string> pieces;
    const auto status = processor().Encode(text, &pieces);
    require(status.ok(), "SentencePiece failed: {}", status.message());
    return pieces;
  }

  bool is_unknown(std::string_view character) const {
    const std::vector<std::string> pieces = encode_whole(character);
    return !pieces.empty() && pieces.size() <= 2 && pieces.back().ends_with(character) &&
           processor().IsUnknown(processor().PieceToId(pieces.back()));
  }

  // Looks for a place between two unknown characters, once in every few thousand bytes.
  std::size_t cut_in_unknown_run(std::string_view text) const {
    constexpr std::size_t kStride = 4096;
    for (std::size_t at = kStride; at + kStride < text.size(); at += kStride) {
      std::size_t start = at;
      while (start > at - 3 && !starts_a_character(text[start])) --start;
      const std::string_view first = first_character(text.substr(start));
      const std::size_t cut = start + first.size();
      if (is_unknown(first) && is_unknown(first_character(text.substr(cut)))) return cut;
    }
    return text.size();
  }

  std::string serialized_;
  bool is_byte_level_;
  mutable std::optional<ByteBpe> byte_bpe_;
  mutable std::once_flag parsed_;
  mutable sentencepiece::util::Status status_;
  mutable sentencepiece::SentencePieceProcessor processor_;
};

SubwordModel::SubwordModel(std::string serialized)
    : state_(std::make_shared<const State>(std::move(serialized))) {}

SubwordModel SubwordModel::of_byte_merges(std::string merges) {
  SubwordModel model("");
  model.state_ = std::make_shared<const State>(std::move(merges), /*is_byte_level=*/true);
  return model;
}

SubwordModel SubwordModel::of_bpe_pieces(std::span<const Piece> pieces) {
  using Type = SentencePieceFile::Type;
  SentencePieceFile file{.pieces = {{"<pad>", 0, Type::control},
                                    {"<unk>", 0, Type::unknown},
                                    {"<s>", 0, Type::control},
                                    {"</s>", 0, Type::control}},
                         .is_bpe = true};
  file.pieces.insert(file.pieces.end(), pieces.begin(), pieces.end());
  return SubwordModel(file.serialize());
}

SubwordModel SubwordModel::with_pieces(std::span<const Piece> added) const {
  state_->processor();
  std::string extended = serialized();
  for (const Piece& piece : added) SentencePieceFile::append(piece, extended);
  return SubwordModel(extended);
}

std::string SubwordModel::escaped(std::string_view text) {
  return replaced(text, kWordMark, kLiteralWordMark);
}

std::string SubwordModel::byte_piece(char byte) {
  return fmt::format("<0x{:02X}>", std::uint8_t(byte));
}

bool SubwordModel::is_byte_level() const { return state_->is_byte_level(); }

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
  if (is_byte_level()) return state_->byte_bpe().split(text);
  return fmt::to_string(fmt::join(state_->encode(text), " "));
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
  for (const std::string& piece : pieces) text += bytes_of_piece(piece);
  if (valid_utf8_length(text) < text.size())
    for (const char32_t character : code_points(std::exchange(text, {})))
      append_utf8(character, text);
  text = replaced(replaced(text, {"\0", 1}, " "), kWordMark, " ");
  return replaced(text, kLiteralWordMark, kWordMark);
}

}  // namespace onmt
