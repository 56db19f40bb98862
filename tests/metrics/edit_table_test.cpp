#include "onmt/metrics/edit_table.h"

#include <algorithm>

#include "onmt/base/random.h"
#include "tests/support/property.h"

namespace onmt::metrics {
namespace {

Symbols any_sentence(int longest) {
  return *rc::gen::container<Symbols>(*rc::gen::inRange(0, longest + 1),
                                      rc::gen::cast<char32_t>(rc::gen::inRange(0, 4)));
}

Index plain_distance(SymbolsView a, SymbolsView b) {
  if (a.empty() || b.empty()) return std::ssize(a) + std::ssize(b);
  if (a[0] == b[0]) return plain_distance(a.substr(1), b.substr(1));
  return 1 + std::min({plain_distance(a.substr(1), b), plain_distance(a, b.substr(1)),
                       plain_distance(a.substr(1), b.substr(1))});
}

TEST(EditTable, GivesLevenshteinsDistanceForShortSentences) {
  testing::expect_property([] {
    const Symbols hypothesis = any_sentence(7);
    const Symbols reference = any_sentence(7);
    RC_ASSERT(EditTable(hypothesis, reference).distance() == plain_distance(hypothesis, reference));
  });
}

TEST(EditTable, ReusesRowsWithoutChangingTheDistance) {
  testing::expect_property([] {
    const Symbols hypothesis = any_sentence(120);
    const Symbols reference = any_sentence(120);
    Symbols reordered = hypothesis;
    Random(1).shuffle(std::span(reordered).subspan(reordered.size() / 2));
    RC_ASSERT(EditTable(hypothesis, reference).distance_of(reordered) ==
              EditTable(reordered, reference).distance());
  });
}

}  // namespace
}  // namespace onmt::metrics
