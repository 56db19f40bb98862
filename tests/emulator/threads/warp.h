// Where the lanes of a warp meet to shuffle values.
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

  // The last warp of a block may have fewer than 32 lanes.
  void start(int lanes);

  // Each returns the lanes whose shuffle it completes.
  Lanes offer(int lane, const Offer& offer);
  Lanes leave(int lane) {
    gone_ |= 1U << lane;
    return waiting_ == 0 ? 0 : complete_all();
  }

  std::uint64_t received(int lane) const { return received_[lane]; }
  Lanes live_lanes() const { return ~gone_; }
  bool has_waiting_lanes() const { return waiting_ != 0; }

 private:
  Lanes complete(Lanes mask);
  Lanes complete_all();

  Lanes waiting_ = 0;
  Lanes gone_ = 0;
  std::array<Offer, kWarpSize> offers_{};
  std::array<std::uint64_t, kWarpSize> received_{};
};

inline bool includes(Lanes lanes, int lane) { return (lanes >> lane & 1U) != 0; }

}  // namespace onmt::emulator
