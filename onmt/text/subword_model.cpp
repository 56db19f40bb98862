#include "onmt/text/subword_model.h"

#include <fmt/format.h>
#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include <charconv>
#include <mutex>

#include "onmt/base/error.h"
#include "onmt/base/mapped_file.h"
#include "onmt/text/token_table.h"
#include "onmt/text/unicode.h"
#include "onmt/text/vocabulary.h"

namespace onmt {
namespace {

// A word mark in the text itself would come back as a space, so it travels as this non-character.
constexpr std::string_view kLiteralWordMark = "\uFDD0";

// SentencePiece learns nothing from lines above 4,192 bytes, so longer ones are cut up.
constexpr std::size_t kMaxLearnedBytes = 4000;

std::string escaped(std::string_view text) { return replaced(text, kWordMark, kLiteralWordMark); }

std::string_view learnable_start(std::string_view text) {
  if (text.size() <= kMaxLearnedBytes) return text;
  const std::size_t space = text.rfind(' ', kMaxLearnedBytes);
  std::size_t length = space == std::string_view::npos ? kMaxLearnedBytes : space + 1;
  while (length > 1 && length < text.size() && !starts_a_character(text[length])) --length;
  return text.substr(0, length);
}

class Sentences : public sentencepiece::SentenceIterator {
 public:
  explicit Sentences(std::span<const std::string> lines) : lines_(lines) { advance(); }

  bool done() const override { return sentence_.empty(); }
  void Next() override { advance(); }
  const std::string& value() const override { return sentence_; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  void advance() {
    for (; rest_.empty() && !lines_.empty(); lines_ = lines_.subspan(1)) rest_ = lines_.front();
    const std::string_view start = learnable_start(rest_);
    sentence_ = escaped(start);
    rest_.remove_prefix(start.size());
  }

  std::span<const std::string> lines_;
  std::string_view rest_;
  std::string sentence_;
};

// The special tokens and every character.
Index smallest_size(const std::vector<std::string>& lines) {
  TokenTable characters;
  characters.insert(" ");
  for (const std::string& line : lines)
    for_each_character(line, [&](std::string_view one) { characters.insert(one); });
  return std::ssize(kSpecialTokens) + characters.size();
}

const char* model_type(SubwordKind kind) {
  require(kind != SubwordKind::none, "no kind of subwords to learn");
  return kind == SubwordKind::bpe ? "bpe" : kind == SubwordKind::unigram ? "unigram" : "char";
}

}  // namespace

// Parsing takes milliseconds, and waits for the first use: translation never splits target text.
class SubwordModel::State {
 public:
  explicit State(std::string serialized) : serialized_(std::move(serialized)) {}

  const std::string& serialized() const { return serialized_; }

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

SubwordModel SubwordModel::learn(const std::vector<std::string>& lines, SubwordKind kind,
                                 Index size) {
  if (const Index smallest = smallest_size(lines); size < smallest)
    throw InputError(
        "-subword_size {} is too small: the characters of the text and the special tokens alone "
        "take {}. Raise it to at least that.",
        size, smallest);

  const std::unordered_map<std::string, std::string> settings = {
      {"model_type", model_type(kind)},
      {"vocab_size", std::to_string(size)},
      {"hard_vocab_limit", "false"},
      {"character_coverage", "1"},
      {"normalization_rule_name", "identity"},
      {"pad_id", std::to_string(kPad)},
      {"unk_id", std::to_string(kUnknown)},
      {"bos_id", std::to_string(kBegin)},
      {"eos_id", std::to_string(kEnd)},
      {"num_threads", "1"},  // Unigram scores depend on the order of their sums.
      {"minloglevel", "3"}};
  Sentences sentences(lines);
  std::string serialized;
  const auto status = sentencepiece::SentencePieceTrainer::Train(settings, &sentences, &serialized);
  if (!status.ok())
    throw InputError("Cannot learn subwords from this text: {}. Give more text, or omit -subword.",
                     status.message());
  return SubwordModel(std::move(serialized));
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

// The library does not say which kind a model is, but only this kind can list alternatives.
bool SubwordModel::is_unigram() const {
  std::vector<std::vector<int>> alternatives;
  return state_->processor().NBestEncode("a", 2, &alternatives).ok();
}

std::string SubwordModel::split(std::string_view text) const {
  const sentencepiece::SentencePieceProcessor& processor = state_->processor();
  std::vector<std::string> pieces;
  const auto status = processor.Encode(escaped(text), &pieces);
  require(status.ok(), "SentencePiece failed: {}", status.message());

  std::string result;
  const auto append = [&](std::string_view piece) {
    result.append(result.empty() ? "" : " ").append(piece);
  };
  for (const std::string& piece : pieces) {
    if (processor.IsUnknown(processor.PieceToId(piece)))
      for_each_character(piece, append);
    else
      append(piece);
  }
  return result;
}

std::string SubwordModel::split_verbatim(std::string_view text) const {
  std::vector<std::string> pieces;
  const auto status = state_->processor().Encode(std::string(text), &pieces);
  require(status.ok(), "SentencePiece failed: {}", status.message());
  return fmt::to_string(fmt::join(pieces, " "));
}

SubwordModel SubwordModel::read(const std::string& path) {
  const MappedFile file(path);
  SubwordModel model({reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()});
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
