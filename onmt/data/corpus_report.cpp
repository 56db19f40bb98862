#include "onmt/data/corpus_report.h"

#include <algorithm>

#include "onmt/base/log.h"

namespace onmt {

void CorpusReport::add(const SentencePair& pair) {
  ++pairs_;
  for (const Side side : kSides) {
    const std::vector<TokenId>& ids = pair.ids[side];
    totals_[side].tokens += std::ssize(ids);
    totals_[side].unknown += std::ranges::count(ids, kUnknown);
    totals_[side].longest = std::max(totals_[side].longest, std::ssize(ids));
  }
}

void CorpusReport::log(std::string_view title, Index empty_pairs, Index long_pairs) const {
  log::info("{}: kept {} of {} pairs; dropped {} with an empty side and {} too long.", title,
            pairs_, pairs_ + empty_pairs + long_pairs, empty_pairs, long_pairs);
  for (const Side side : kSides) {
    const auto& [tokens, unknown, longest] = totals_[side];
    log::info("  {}: {} tokens, {:.2f}% unknown; mean length {:.1f}, longest {}.", kSideNames[side],
              tokens, 100.0 * unknown / tokens, 1.0 * tokens / pairs_, longest);
  }
}

}  // namespace onmt
