#include "onmt/metrics/analysis_scores.h"

#include <algorithm>
#include <map>

namespace onmt {

void AnalysisScores::add(const Analysis& gold, const Analysis& predicted) {
  const auto type_of = [](std::string_view relation) {
    return relation.substr(0, relation.find(':'));
  };
  counts_[kTags] += double(gold.tags.size());
  for (std::size_t i = 0; i < gold.tags.size(); ++i)
    counts_[kRightTags] += gold.tags[i] == predicted.tags[i];
  counts_[kWords] += double(gold.heads.size());
  for (std::size_t i = 0; i < gold.heads.size(); ++i) {
    if (gold.heads[i] != predicted.heads[i]) continue;
    ++counts_[kRightHeads];
    counts_[kRightRelations] +=
        !gold.relations.empty() && type_of(gold.relations[i]) == type_of(predicted.relations[i]);
  }
  if (gold.predicates) add_predicates(gold, predicted);
}

void AnalysisScores::add_predicates(const Analysis& gold, const Analysis& predicted) {
  std::string outside = "O";
  for (std::size_t i = 1; i < predicted.tags.size(); ++i) outside += " O";
  std::map<Index, std::array<std::string_view, 2>> by_word;
  for (int side = 0; const Analysis* a : {&gold, &predicted}) {
    for (std::size_t p = 0; p < a->predicates->size(); ++p) {
      const auto [entry, is_new] = by_word.try_emplace(
          (*a->predicates)[p], std::array<std::string_view, 2>{outside, outside});
      if (p < a->roles.size()) entry->second.at(side) = a->roles[p];
      ++counts_[kPredicates];
      counts_[kRightPredicates] += is_new ? 0 : 2;
    }
    ++side;
  }
  if (gold.roles.size() != gold.predicates->size()) return;
  for (const auto& [word, sides] : by_word) roles_.add(sides[0], sides[1]);
}

std::vector<AnalysisScores::Score> AnalysisScores::of_syntax() const {
  std::vector<Score> scores;
  const auto add = [&](std::string_view name, Count right, Count all) {
    if (counts_[all] > 0) scores.push_back({name, 100 * counts_[right] / counts_[all]});
  };
  add("POS", kRightTags, kTags);
  add("UAS", kRightHeads, kWords);
  add("LAS", kRightRelations, kWords);
  add("Predicate F1", kRightPredicates, kPredicates);
  return scores;
}

}  // namespace onmt
