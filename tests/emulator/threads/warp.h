// Where the lanes of a warp meet to shuffle values, or to multiply matrices.
#pragma once

#include <array>
#include <cstdint>

#include "tests/emulator/hooks.h"

namespace onmt::emulator {

using Lanes = std::uint32_t;  // One bit for each.

class Warp {
 public:
  struct Offer {
    Lanes mask;
    int source;
    std::uint64_t value;
  };

  // One lane's pairs of bf16, and its part of their product.
  struct Fragments {
    std::array<std::uint32_t, 4> a;
    std::array<std::uint32_t, 2> b;
  };
  using Sums = std::array<float, 4>;

  // The last warp of a block may have fewer than 32 lanes.
  void start(int lanes);

  // Each returns the lanes whose shuffle it completes.
  Lanes offer(int lane, const Offer& offer);
  Lanes leave(int lane) {
    gone_ |= 1U << lane;
    return waiting_ == 0 ? 0 : complete_all();
  }

  // Returns all lanes once the last one has arrived, and the product is there.
  Lanes offer(int lane, const Fragments& fragments);

  const Sums& product(int lane) const { return products_[lane]; }
  std::uint64_t received(int lane) const { return received_[lane]; }
  Lanes live_lanes() const { return ~gone_; }
  bool has_waiting_lanes() const { return (waiting_ | multiplying_) != 0; }

 private:
  Lanes complete(Lanes mask);
  Lanes complete_all();

  Lanes waiting_ = 0;
  Lanes gone_ = 0;
  Lanes multiplying_ = 0;
  std::array<Fragments, kWarpSize> fragments_{};
  std::array<Sums, kWarpSize> products_{};
  std::array<Offer, kWarpSize> offers_{};
  std::array<std::uint64_t, kWarpSize> received_{};
};

inline bool includes(Lanes lanes, int lane) { return (lanes >> lane & 1U) != 0; }

}  // namespace onmt::emulator
