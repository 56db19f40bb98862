#include "onmt/text/bpe_learner.h"

#include "onmt/text/bpe_merger.h"

namespace onmt {

std::string learn_bpe(const std::unordered_map<std::string, Index>& word_counts, Index merges,
                      const BpeStyle& style) {
  BpeMerger merger({});
  for (const auto& [word, count] : word_counts) {
    const std::vector<std::string> symbols = style.symbols(word);
    merger.add_word(std::vector<std::string_view>(symbols.begin(), symbols.end()), count);
  }
  std::string text = style.header();
  for (Index done = 0; done < merges; ++done) {
    const std::optional<BpeMerger::Merge> merge = merger.merge_next();
    if (!merge) break;
    text += merge->left + " " + merge->right + "\n";
  }
  return text;
}

}  // namespace onmt
