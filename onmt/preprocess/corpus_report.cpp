#include "onmt/preprocess/corpus_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "onmt/base/log.h"

namespace onmt {
namespace {

constexpr std::array kReasons = {"with an empty side",     "too long",
                                 "of unlike lengths",      "left untranslated",
                                 "that came before",       "that are not translations",
                                 "held out for validation"};

}  // namespace

void CorpusReport::add(const SentencePair& pair) {
  ++pairs_;
  for (const Side side : kSides) {
    const std::vector<TokenId>& ids = pair.ids[side];
    totals_[side].tokens += std::ssize(ids);
    totals_[side].unknown += std::ranges::count(ids, kUnknown);
    totals_[side].longest = std::max(totals_[side].longest, std::ssize(ids));
  }
}

std::string CorpusReport::drops() const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < dropped_.size(); ++i)
    if (dropped_[i] > 0 || Drop(i) <= Drop::too_long)
      parts.push_back(fmt::format("{} {}", dropped_[i], kReasons.at(i)));
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

void CorpusReport::log(std::string_view title, std::span<const Side> sides) const {
  const Index all = std::accumulate(dropped_.begin(), dropped_.end(), pairs_);
  log::info("{}: kept {} of {} pairs; dropped {}.", title, pairs_, all, drops());
  for (const Drop reason : {Drop::empty, Drop::length_ratio, Drop::untranslated, Drop::duplicate})
    if (const Index dropped = dropped_.at(int(reason)); 10 * dropped > all)
      log::warning(
          "{}: {:.0f}% of the pairs were dropped as pairs {}. Check the files and the filter.",
          title, 100.0 * double(dropped) / double(all), kReasons.at(int(reason)));
  for (const Side side : sides) {
    const auto& [tokens, unknown, longest] = totals_[side];
    log::info("  {}: {} tokens, {:.2f}% unknown; mean length {:.1f}, longest {}.", kSideNames[side],
              tokens, 100.0 * unknown / tokens, 1.0 * tokens / pairs_, longest);
  }
}

}  // namespace onmt
