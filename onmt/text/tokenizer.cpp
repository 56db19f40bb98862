#include "onmt/text/tokenizer.h"

#include <fmt/format.h>

#include "onmt/base/archive.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

constexpr const char* kSpace = "space";
constexpr const char* kSentencePiece = "sentencepiece";
constexpr const char* kNfc = "nfc";

void expect_stored(const Archive& archive, const std::string& key, std::string_view value) {
  if (archive.metadata(key) != value)
    throw InputError("'{}' has the {} '{}', which this build does not know. Update onmt.",
                     archive.path(), key, archive.metadata(key));
}

}  // namespace

std::string normalized(std::string_view line) { return with_single_spaces(to_nfc(line)); }

std::string Tokenizer::tokenize(std::string_view line) const {
  return subwords_ ? subwords_->split(normalized(line)) : normalized(line);
}

std::string Tokenizer::detokenize(std::span<const std::string> tokens) const {
  return with_single_spaces(subwords_ ? SubwordModel::join(tokens)
                                      : fmt::to_string(fmt::join(tokens, " ")));
}

void Tokenizer::store(ArchiveWriter& archive, const std::string& prefix) const {
  archive.set_metadata(prefix + ".normalization", kNfc);
  archive.set_metadata(prefix + ".tokenizer", subwords_ ? kSentencePiece : kSpace);
  if (subwords_) archive.add_text(prefix + ".sentencepiece", subwords_->serialized());
}

Tokenizer Tokenizer::load(const Archive& archive, const std::string& prefix) {
  expect_stored(archive, prefix + ".normalization", kNfc);
  if (archive.metadata(prefix + ".tokenizer") == kSpace) return {};
  expect_stored(archive, prefix + ".tokenizer", kSentencePiece);
  return Tokenizer(SubwordModel(std::string(archive.text(prefix + ".sentencepiece"))));
}

}  // namespace onmt
