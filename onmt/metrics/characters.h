// Text as code points. Case and white space follow Python's rules, because sacreBLEU's scores do.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace onmt::metrics {

using Text = std::u32string;
using TextView = std::u32string_view;

Text decode(std::string_view utf8, bool lowercase = false);

bool is_space(char32_t c);
TextView trim_start(TextView text);
TextView trim_end(TextView text);
std::vector<TextView> split_words(TextView text);

using Symbols = std::u32string;
using SymbolsView = std::u32string_view;

// Metrics compare sequences of Symbols: code points, or word ids. This assigns the word ids.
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
