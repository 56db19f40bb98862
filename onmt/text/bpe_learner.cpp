#include "onmt/text/bpe_learner.h"

#include <map>
#include <set>

namespace onmt {
namespace {

using Pair = std::pair<std::string, std::string>;

class Learner {
 public:
  void add_word(std::vector<std::string> symbols, Index count) {
    words_.push_back({std::move(symbols), count});
    tally(std::ssize(words_) - 1, 1);
  }

  // Null when nothing is worth merging.
  const Pair* best() {
    for (const auto& [pair, change] : std::exchange(changes_, {})) {
      if (change == 0) continue;
      Index& count = counts_[pair];
      ranking_.erase({count, pair});
      ranking_.emplace(count += change, pair);
    }
    return ranking_.empty() || ranking_.rbegin()->first < 2 ? nullptr : &ranking_.rbegin()->second;
  }

  void merge(const Pair& pair) {
    for (const Index w : std::exchange(holders_[pair], {})) {
      std::vector<std::string>& symbols = words_[w].symbols;
      std::vector<std::string> merged;
      for (std::size_t i = 0; i < symbols.size(); ++i) {
        const bool matches =
            i + 1 < symbols.size() && symbols[i] == pair.first && symbols[i + 1] == pair.second;
        merged.push_back(symbols[i]);
        if (matches) merged.back() += symbols[++i];
      }
      if (merged.size() == symbols.size()) continue;
      tally(w, -1);
      symbols = std::move(merged);
      tally(w, 1, pair.first + pair.second);
    }
  }

 private:
  struct CountedWord {
    std::vector<std::string> symbols;
    Index count;
  };

  // After a merge, only pairs with the new symbol are new to the word.
  void tally(Index w, Index sign, const std::string& new_symbol = "") {
    const auto& [symbols, count] = words_[w];
    for (std::size_t i = 0; i + 1 < symbols.size(); ++i) {
      const Pair pair{symbols[i], symbols[i + 1]};
      changes_[pair] += sign * count;
      if (sign > 0 && (new_symbol.empty() || pair.first == new_symbol || pair.second == new_symbol))
        holders_[pair].push_back(w);
    }
  }

  std::vector<CountedWord> words_;
  std::map<Pair, Index> counts_;
  std::map<Pair, Index> changes_;
  std::map<Pair, std::vector<Index>> holders_;  // Words that have the pair, or once had it.
  std::set<std::pair<Index, Pair>> ranking_;
};

}  // namespace

std::string learn_bpe(const std::unordered_map<std::string, Index>& word_counts, Index merges,
                      const BpeStyle& style) {
  Learner learner;
  for (const auto& [word, count] : word_counts) learner.add_word(style.symbols(word), count);
  std::string text = style.header();
  for (const Pair* pair = nullptr; merges-- > 0 && (pair = learner.best()) != nullptr;) {
    text += pair->first + " " + pair->second + "\n";
    learner.merge(*pair);
  }
  return text;
}

}  // namespace onmt
