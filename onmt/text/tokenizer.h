#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "onmt/text/subword_model.h"

namespace onmt {

class Archive;
class ArchiveWriter;

// NFC with single spaces: the form in which every tokenizer sees its text.
std::string normalized(std::string_view line);

// Raw text to tokens and back. Cheap to copy, and thread-safe.
class Tokenizer {
 public:
  // Splits at white space.
  Tokenizer() = default;
  explicit Tokenizer(SubwordModel subwords) : subwords_(std::move(subwords)) {}

  bool has_subwords() const { return subwords_.has_value(); }
  const SubwordModel& subwords() const { return subwords_.value(); }

  // The tokens, with one space between them.
  std::string tokenize(std::string_view line) const;
  // The result holds no line break, whatever the tokens hold.
  std::string detokenize(std::span<const std::string> tokens) const;

  void store(ArchiveWriter& archive, const std::string& prefix) const;
  static Tokenizer load(const Archive& archive, const std::string& prefix);

  bool operator==(const Tokenizer&) const = default;

 private:
  std::optional<SubwordModel> subwords_;
};

}  // namespace onmt
