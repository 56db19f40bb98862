// TER (Snover et al., 2006): edits per reference word, where moving a phrase is a single edit.
// Moves are chosen greedily. The limits and the order of the search are sacreBLEU's, since they
// decide the result.
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "onmt/metrics/edit_table.h"
#include "onmt/metrics/scorers.h"

namespace onmt::metrics {
namespace {

constexpr Index kMaxShiftLength = 10;
constexpr Index kMaxShiftDistance = 50;
constexpr Index kShiftsTriedPerSentence = 1000;

// Words that the hypothesis has at `start`, and the reference at `match`.
struct Phrase {
  Index start;
  Index match;
  Index length;
};

struct Shift {
  Index start = 0;
  Index length = 0;
  Index target = 0;  // The word that the phrase is put in front of.
};

Symbols shifted(Symbols words, const Shift& shift) {
  const auto at = [&](Index i) { return words.begin() + std::min(i, std::ssize(words)); };
  const Index end = shift.start + shift.length;
  if (shift.target < shift.start)
    std::rotate(at(shift.target), at(shift.start), at(end));
  else if (shift.target > end)
    std::rotate(at(shift.start), at(end), at(shift.target));
  else  // A target that touches the phrase is taken as its new start.
    std::rotate(at(shift.start), at(end), at(shift.target + shift.length));
  return words;
}

// The phrase must have an error at its current place and at its match, and not be aligned there.
bool is_worth_moving(const Phrase& phrase, const Alignment& alignment) {
  const auto any = [&](const std::vector<bool>& flags, Index from) {
    return std::count(flags.begin() + from, flags.begin() + from + phrase.length, true) > 0;
  };
  const Index aligned = alignment.covering_length[phrase.match + 1] - 1;
  return any(alignment.hypothesis_is_wrong, phrase.start) &&
         any(alignment.reference_is_missed, phrase.match) &&
         (aligned < phrase.start || aligned >= phrase.start + phrase.length);
}

void add_shifts(std::vector<Shift>& shifts, const Phrase& phrase, const Alignment& alignment) {
  if (!is_worth_moving(phrase, alignment)) return;
  const std::vector<Index>& targets = alignment.covering_length;
  for (Index j = phrase.match; j <= phrase.match + phrase.length; ++j)
    if (j == phrase.match || targets[j] != targets[j - 1])
      shifts.push_back({phrase.start, phrase.length, targets[j]});
}

// Stops early once there are `limit` or more.
std::vector<Shift> possible_shifts(SymbolsView words, SymbolsView reference,
                                   const Alignment& alignment, Index limit) {
  std::vector<Shift> shifts;
  for (Index start = 0; start < std::ssize(words) && std::ssize(shifts) < limit; ++start) {
    const SymbolsView longest = words.substr(start, kMaxShiftLength);
    const Index end = std::min(std::ssize(reference), start + kMaxShiftDistance + 1);
    for (Index match = std::max<Index>(0, start - kMaxShiftDistance); match < end; ++match) {
      const Index common =
          std::ranges::mismatch(longest, reference.substr(match)).in1 - longest.begin();
      for (Index length = 1; length <= common; ++length)
        add_shifts(shifts, {start, match, length}, alignment);
    }
  }
  return shifts;
}

// The shift that saves most edits, then the longest, then the earliest. Nothing if no shift helps.
std::optional<Shift> best_shift(const std::vector<Shift>& shifts, const Symbols& words,
                                const EditTable& table) {
  std::optional<Shift> best;
  std::tuple<Index, Index, Index, Index> best_rank;
  for (const Shift& shift : shifts) {
    const Index saved = table.distance() - table.distance_of(shifted(words, shift));
    const std::tuple rank(saved, shift.length, -shift.start, -shift.target);
    if (saved > 0 && rank > best_rank) std::tie(best, best_rank) = std::pair(shift, rank);
  }
  return best;
}

Index count_edits(Symbols words, SymbolsView reference) {
  Index budget = kShiftsTriedPerSentence;
  for (Index moves = 0;; ++moves) {
    const EditTable table(words, reference);
    const std::vector<Shift> shifts = possible_shifts(words, reference, table.alignment(), budget);
    budget -= std::ssize(shifts);
    const std::optional<Shift> best = budget > 0 ? best_shift(shifts, words, table) : std::nullopt;
    if (!best) return moves + table.distance();
    words = shifted(words, *best);
  }
}

class Ter : public Metric {
 public:
  explicit Ter(const MetricOptions& options) : lowercase_(!options.case_sensitive) {}

  std::string name() const override { return "TER"; }

  std::string signature() const override {
    return fmt::format("case:{}|tok:tercom|norm:no|punct:yes|asian:no",
                       lowercase_ ? "lc" : "mixed");
  }

  // The fewest edits to any reference, and the mean length of the references.
  Counts count(std::string_view hypothesis,
               std::span<const std::string_view> references) const override {
    WordSymbols symbols;
    const Symbols words = symbols(split_words(decode(hypothesis, lowercase_)));
    Index edits = std::numeric_limits<Index>::max();
    Index total_length = 0;
    for (const std::string_view line : references) {
      const Symbols reference = symbols(split_words(decode(line, lowercase_)));
      edits = std::min(edits, count_edits(words, reference));
      total_length += std::ssize(reference);
    }
    return {double(edits), double(total_length) / double(references.size())};
  }

  double score(const Counts& sums) const override {
    if (sums[kLength] == 0) return sums[kEdits] > 0 ? 100 : 0;
    return 100 * (sums[kEdits] / sums[kLength]);
  }

 private:
  static constexpr Index kEdits = 0;
  static constexpr Index kLength = 1;

  bool lowercase_;
};

}  // namespace

const Scorer kTer = {"ter", {"case_sensitive"}, make_metric<Ter>};

}  // namespace onmt::metrics
