// Metrics compare sequences of symbols: code points, or numbers that stand for words.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "onmt/metrics/characters.h"

namespace onmt::metrics {

using Symbols = std::u32string;
using SymbolsView = std::u32string_view;

// Gives equal words equal symbols.
class WordSymbols {
 public:
  Symbols operator()(std::span<const TextView> words) {
    Symbols symbols;
    for (const TextView word : words)
      symbols += known_.try_emplace(Text(word), char32_t(known_.size())).first->second;
    return symbols;
  }

 private:
  std::unordered_map<Text, char32_t> known_;
};

}  // namespace onmt::metrics
