// The order in which blocks, warps and lanes take their turns. A GPU promises none.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "onmt/base/random.h"
#include "tests/emulator/machine/settings.h"

namespace onmt::emulator {

// Fills `turns` with 0, 1, 2... in the order that ONMT_EMULATOR_ORDER asks for.
template <class Number>
void draw_order(std::span<Number> turns) {
  static Random random(settings().seed);
  std::iota(turns.begin(), turns.end(), Number{0});
  if (settings().order == Order::reverse) std::ranges::reverse(turns);
  if (settings().order == Order::shuffled) random.shuffle(turns);
}

}  // namespace onmt::emulator
