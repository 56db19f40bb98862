#include "tests/emulator/threads/warp.h"

#include <bit>
#include <utility>
#include "tests/emulator/machine/defect.h"

namespace onmt::emulator {

void Warp::start(int lanes) {
  waiting_ = 0;
  gone_ = lanes < kWarpSize ? ~0U << lanes : 0;
}

Lanes Warp::offer(int lane, const Offer& offer) {
  if (!includes(offer.mask, lane)) defect("lane ", lane, " is not in its own shuffle's mask");
  offers_[lane] = offer;
  waiting_ |= 1U << lane;
  return complete(offer.mask);
}

// The formulas are those of the PTX manual's "Matrix Fragments for mma.m16n8k16 with floating point
// type", in which i counts a lane's elements from the low half of its first register.
Lanes Warp::offer(int lane, const Fragments& fragments) {
  fragments_[lane] = fragments;
  multiplying_ |= 1U << lane;
  if (multiplying_ != ~0U) return 0;

  const auto element = [](const auto& registers, int i) {
    return std::bit_cast<float>(registers[i / 2] >> (16 * (i & 1)) << 16);
  };
  std::array<std::array<float, 16>, 16> a{};
  std::array<std::array<float, 8>, 16> b{}, c{};
  for (int l = 0; l < kWarpSize; ++l) {
    const int group = l >> 2, in_group = l % 4;
    for (int i = 0; i < 8; ++i)
      a[i < 2 || (i >= 4 && i < 6) ? group : group + 8][in_group * 2 + (i & 1) + (i >= 4 ? 8 : 0)] =
          element(fragments_[l].a, i);
    for (int i = 0; i < 4; ++i)
      b[in_group * 2 + (i & 1) + (i >= 2 ? 8 : 0)][group] = element(fragments_[l].b, i);
  }
  for (int row = 0; row < 16; ++row)
    for (int k = 0; k < 16; ++k)
      for (int col = 0; col < 8; ++col) c[row][col] += a[row][k] * b[k][col];
  for (int l = 0; l < kWarpSize; ++l)
    for (int i = 0; i < 4; ++i)
      products_[l][i] = c[(l >> 2) + (i >= 2 ? 8 : 0)][l % 4 * 2 + (i & 1)];
  return std::exchange(multiplying_, 0);
}

// A shuffle waits for every lane of its mask that has not left the kernel.
Lanes Warp::complete(Lanes mask) {
  if ((mask & ~(waiting_ | gone_)) != 0) return 0;
  const Lanes group = mask & waiting_;
  for (int lane = 0; lane < kWarpSize; ++lane)
    if (includes(group, lane) && offers_[lane].mask != mask) return 0;  // Busy with another one.
  for (int lane = 0; lane < kWarpSize; ++lane) {
    if (!includes(group, lane)) continue;
    const int source = offers_[lane].source;
    if (!includes(group, source)) defect("a shuffle reads lane ", source, ", which takes no part");
    received_[lane] = offers_[source].value;
  }
  waiting_ &= ~group;
  return group;
}

Lanes Warp::complete_all() {
  Lanes completed = 0;
  for (int lane = 0; lane < kWarpSize; ++lane)
    if (includes(waiting_, lane)) completed |= complete(offers_[lane].mask);
  return completed;
}

}  // namespace onmt::emulator
