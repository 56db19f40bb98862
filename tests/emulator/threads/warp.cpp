#include "tests/emulator/threads/warp.h"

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
