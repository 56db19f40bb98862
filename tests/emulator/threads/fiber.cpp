#include "tests/emulator/threads/fiber.h"

#include <sys/mman.h>

#include <utility>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/sanitizer.h"

namespace onmt::emulator {
namespace {

// Far more than a kernel needs, but a sanitizer prints its report on this stack too.
constexpr std::size_t kStackBytes = 256 << 10;

Fiber* leaving = nullptr;

// No guard page: thousands of fibers would exhaust the mappings that a process may have.
void* map_stack() {
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) defect("the host has no memory for another thread's stack");
  madvise(stack, kStackBytes, MADV_NOHUGEPAGE);
  return stack;
}

// Stacks of equal size would all have their busy ends in the same cache sets.
std::size_t staggered_stack_size() {
  static std::size_t count = 0;
  return kStackBytes - ++count % 64 * 256;
}

// In the form of Boost's stack allocators.
struct GivenStack {
  boost::context::stack_context stack;

  boost::context::stack_context allocate() const { return stack; }
  void deallocate(boost::context::stack_context& /*stack*/) const {}
};

}  // namespace

Fiber::Fiber(void (*endless_loop)()) : stack_size_(staggered_stack_size()) {
  auto* bottom = static_cast<std::byte*>(map_stack());
  stack_bottom_ = bottom;
  const GivenStack stack{{.size = stack_size_, .sp = bottom + stack_size_}};
  context_ = {std::allocator_arg, GivenStack(stack), [endless_loop](boost::context::fiber&& from) {
                arrive_from(std::move(from), nullptr);
                endless_loop();
                return boost::context::fiber();
              }};
}

void Fiber::switch_to(Fiber& next) {
  void* fake_stack = nullptr;
  if (has_address_sanitizer())
    __sanitizer_start_switch_fiber(&fake_stack, next.stack_bottom_, next.stack_size_);
  leaving = this;
  arrive_from(std::move(next.context_).resume(), fake_stack);
}

void Fiber::arrive_from(boost::context::fiber&& context, void* fake_stack) {
  leaving->context_.swap(context);
  if (has_address_sanitizer())
    __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack_bottom_, &leaving->stack_size_);
}

}  // namespace onmt::emulator
