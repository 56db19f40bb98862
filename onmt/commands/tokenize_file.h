// The job of onmt-tokenize.
#pragma once

#include <string>

#include "onmt/text/tokenizer_options.h"

namespace onmt {

struct TokenizeOptions {
  std::string input = "-";
  std::string output = "-";
  bool detokenize = false;
  TokenizerOptions tokenizer{.rules = {.mode = WordRules::Mode::conservative}};
  Normalization normalization = Normalization::nfc;
  ReadOptions reading;
  std::string save_bpe;
  std::string save_sp;
  SubwordKind subword = SubwordKind::unigram;
  Index size = 30'000;
  Index threads = 0;

  void describe(OptionSet& v);
};

// Writes one output line for each input line, unless it learns a subword model.
void tokenize_file(TokenizeOptions options, const Settings& given);

}  // namespace onmt
