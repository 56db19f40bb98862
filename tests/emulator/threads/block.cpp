#include "tests/emulator/threads/block.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/threads/fiber.h"
#include "tests/emulator/threads/order.h"

namespace onmt::emulator {
namespace {

Block* running_block = nullptr;
Fiber* const host_fiber = new Fiber;
Fiber* running_fiber = host_fiber;
auto& idle_fibers = *new std::vector<Fiber*>;

template <class... Parts>
[[noreturn]] void divergence(SourceLine where, const Parts&... parts) {
  defect("divergent barrier at ", where.file, ":", where.line, ": ", parts...);
}

}  // namespace

void Block::start(const Launch& launch, uint3 index, void* dynamic_shared) {
  launch_ = &launch;
  index_ = index;
  dynamic_shared_ = dynamic_shared;
  finished_ = 0;
  lay_out_threads(launch.geometry.block);
  for (int warp = 0; warp < std::ssize(warps_); ++warp)
    warps_[warp].start(int(threads_.size()) - warp * kWarpSize);
}

void Block::lay_out_threads(dim3 size) {
  if (size.x == size_.x && size.y == size_.y && size.z == size_.z) return;
  size_ = size;
  threads_.clear();
  for (int i = 0; i < volume(size); ++i)
    threads_.push_back({coordinates(i, size), i / kWarpSize, i % kWarpSize});
  warps_.resize(threads_.back().warp + 1);
}

Block::Stop Block::run() {
  running_block = this;
  position.block = index_;
  wake_all();
  switch_to(select_next());
  running_block = nullptr;
  return finished_ == 0 ? Stop::at_grid_barrier : Stop::finished;
}

Block& Block::running() {
  if (running_block == nullptr) defect("the host called a device function");
  return *running_block;
}

void Block::wait(Scope scope, SourceLine where) {
  if (scope == Scope::grid && !launch_->geometry.cooperative)
    defect("the grid barrier at ", where.file, ":", where.line, " needs a cooperative launch");
  if (barrier_.arrived == 0) barrier_ = {scope, where};
  if (barrier_.scope != scope || barrier_.where.line != where.line)
    divergence(where, "other threads wait at ", barrier_.where.file, ":", barrier_.where.line);
  ++barrier_.arrived;
  suspend_thread();
}

std::uint64_t Block::shuffle_xor(Lanes mask, std::uint64_t value, int lane_mask) {
  const Thread& self = *current_;
  const int source = (self.lane ^ lane_mask) & (kWarpSize - 1);
  Warp& warp = warps_[self.warp];
  if (const Lanes woken = warp.offer(self.lane, Warp::Offer{mask, source, value}))
    wake(self.warp, woken);
  suspend_thread();
  return warp.received(self.lane);
}

Warp::Sums Block::mma(const Warp::Fragments& fragments) {
  const Thread& self = *current_;
  Warp& warp = warps_[self.warp];
  if (const Lanes woken = warp.offer(self.lane, fragments)) wake(self.warp, woken);
  suspend_thread();
  return warp.product(self.lane);
}

// What every fiber does. Each turn of the loop begins with a new thread selected.
void Block::run_threads() {
  for (;;) {
    const Launch& launch = *running_block->launch_;
    launch.kernel.call(launch.kernel.address, launch.arguments.data());
    running_block->finish_thread();
  }
}

inline void Block::finish_thread() {
  Thread& self = *current_;
  self.fiber = nullptr;
  ++finished_;
  if (const Lanes woken = warps_[self.warp].leave(self.lane)) wake(self.warp, woken);
  Thread* next = select_next();
  if (next != nullptr && next->fiber == nullptr) return;  // It starts on this fiber.
  idle_fibers.push_back(running_fiber);
  switch_to(next);
}

void Block::suspend_thread() {
  Thread& self = *current_;
  self.fiber = running_fiber;
  if (Thread* next = select_next(); next != &self) switch_to(next);
}

// No thread means the host.
void Block::switch_to(Thread* thread) {
  Fiber* next = thread == nullptr ? host_fiber : thread->fiber;
  if (next == nullptr) {
    if (idle_fibers.empty()) idle_fibers.push_back(new Fiber(run_threads));
    next = idle_fibers.back();
    idle_fibers.pop_back();
  }
  std::exchange(running_fiber, next)->switch_to(*next);
}

// Null once the block has finished or stands at a grid barrier.
inline Block::Thread* Block::select_next() {
  if (ready_count_ == 0 && !pass_block_barrier()) return nullptr;
  current_ = ready_[--ready_count_];
  position.thread = current_->index;
  return current_;
}

// No thread can run: all must have finished, or all must wait at the same barrier.
bool Block::pass_block_barrier() {
  if (std::ranges::any_of(warps_, &Warp::has_waiting_lanes))
    defect("a shuffle or an mma waits for a lane that never arrives");
  if (barrier_.arrived == 0) return false;
  if (finished_ != 0) divergence(barrier_.where, finished_, " threads have left the kernel");
  barrier_.arrived = 0;
  if (barrier_.scope == Scope::grid) return false;
  wake_all();
  return true;
}

void Block::wake(int warp, Lanes lanes) {
  Thread* const first = &threads_[warp * kWarpSize];
  Thread** top = &ready_[ready_count_];
  for (const int lane : lane_order_ | std::views::reverse)
    if (includes(lanes, lane)) *top++ = first + lane;
  ready_count_ = int(top - ready_.data());
}

void Block::wake_all() {
  std::array<int, kMaxBlockThreads / kWarpSize> storage{};
  const auto warp_order = std::span(storage).first(warps_.size());
  draw_order<int>(warp_order);
  draw_order<int>(lane_order_);
  for (const int warp : warp_order | std::views::reverse) wake(warp, warps_[warp].live_lanes());
}

}  // namespace onmt::emulator
