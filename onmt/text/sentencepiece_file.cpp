#include "onmt/text/sentencepiece_file.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace onmt {
namespace {

// Field numbers and values from sentencepiece_model.proto.
namespace proto {
enum Model { kPieces = 1, kTrainerSpec = 2, kNormalizerSpec = 3 };
enum Piece { kText = 1, kScore = 2, kType = 3 };
enum TrainerSpec { kModelType = 3, kSize = 4, kByteFallback = 35 };
enum SpecialId { kUnkId = 40, kBosId = 41, kEosId = 42, kPadId = 43 };
enum ModelType { kUnigram = 1, kBpe = 2 };
enum NormalizerSpec { kName = 1, kCharacterMap = 2 };
}  // namespace proto

SentencePieceFile::Piece parse_piece(protozero::pbf_reader entry) {
  SentencePieceFile::Piece piece;
  while (entry.next()) {
    if (entry.tag() == proto::kText)
      piece.text = entry.get_string();
    else if (entry.tag() == proto::kScore)
      piece.score = entry.get_float();
    else if (entry.tag() == proto::kType)
      piece.type = SentencePieceFile::Type(entry.get_enum());
    else
      entry.skip();
  }
  return piece;
}

void write_trainer_spec(const SentencePieceFile& file, protozero::pbf_writer& model) {
  using Piece = SentencePieceFile::Piece;
  const auto id_of = [&](const auto& value, auto field) {
    const auto found = std::ranges::find(file.pieces, value, field);
    return std::int32_t(found == file.pieces.end() ? -1 : found - file.pieces.begin());
  };
  protozero::pbf_writer trainer(model, proto::kTrainerSpec);
  trainer.add_enum(proto::kModelType, file.is_bpe ? proto::kBpe : proto::kUnigram);
  trainer.add_int32(proto::kSize, std::int32_t(file.pieces.size()));
  if (id_of(SentencePieceFile::Type::byte, &Piece::type) >= 0)
    trainer.add_bool(proto::kByteFallback, true);
  trainer.add_int32(proto::kUnkId, id_of(SentencePieceFile::Type::unknown, &Piece::type));
  trainer.add_int32(proto::kBosId, id_of("<s>", &Piece::text));
  trainer.add_int32(proto::kEosId, id_of("</s>", &Piece::text));
  trainer.add_int32(proto::kPadId, id_of("<pad>", &Piece::text));
}

}  // namespace

SentencePieceFile SentencePieceFile::parse(std::string_view serialized) {
  SentencePieceFile file;
  for (protozero::pbf_reader model(serialized.data(), serialized.size()); model.next();) {
    if (model.tag() == proto::kPieces) {
      file.pieces.push_back(parse_piece(model.get_message()));
    } else if (model.tag() == proto::kTrainerSpec) {
      for (protozero::pbf_reader spec = model.get_message(); spec.next(proto::kModelType);)
        file.is_bpe = spec.get_enum() == proto::kBpe;
    } else if (model.tag() == proto::kNormalizerSpec) {
      for (protozero::pbf_reader spec = model.get_message(); spec.next(proto::kCharacterMap);)
        file.character_map = spec.get_string();
    } else {
      model.skip();
    }
  }
  return file;
}

std::string SentencePieceFile::serialize() const {
  std::string serialized;
  for (const Piece& piece : pieces) append(piece, serialized);
  protozero::pbf_writer model(serialized);
  write_trainer_spec(*this, model);
  {
    protozero::pbf_writer normalizer(model, proto::kNormalizerSpec);
    normalizer.add_string(proto::kName, character_map.empty() ? "identity" : "user_defined");
    if (!character_map.empty()) normalizer.add_bytes(proto::kCharacterMap, character_map);
  }
  return serialized;
}

// Entries of a repeated field may stand anywhere in a protocol buffer.
void SentencePieceFile::append(const Piece& piece, std::string& serialized) {
  protozero::pbf_writer model(serialized);
  protozero::pbf_writer entry(model, proto::kPieces);
  entry.add_string(proto::kText, piece.text);
  entry.add_float(proto::kScore, piece.score);
  entry.add_enum(proto::kType, int(piece.type));
}

}  // namespace onmt
