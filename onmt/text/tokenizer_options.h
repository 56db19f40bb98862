#pragma once

#include <string>

#include "onmt/text/tokenizer.h"

namespace onmt {

enum class Normalization { nfc, none };

void describe_normalization(OptionSet& v, Normalization& field);

// The options for a tokenizer that the user brings: OpenNMT's rules, BPE codes or SentencePiece.
struct TokenizerOptions {
  WordRules rules;
  std::string bpe_model;
  BpeStyle bpe_style;
  std::string sp_model;

  void describe(OptionSet& v, const std::string& prefix = "");
  bool operator==(const TokenizerOptions&) const = default;

  // Reads the files that the options name.
  Tokenizer::Parts open(Normalization normalization, const ReadOptions& reading) const;
};

}  // namespace onmt
