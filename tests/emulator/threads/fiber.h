// A stack to run GPU threads on, so that one can stop at a barrier while the others catch up.
#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>

namespace onmt::emulator {

// Fibers are never destroyed: they are reused for as long as the program runs.
class Fiber {
 public:
  Fiber() = default;  // Stands for the host thread's own stack.
  explicit Fiber(void (*endless_loop)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() = delete;

  // Call on the running fiber. Returns when another switches back to it.
  void switch_to(Fiber& next);

 private:
  static void arrive_from(boost::context::fiber&& context, void* fake_stack);

  const void* stack_bottom_ = nullptr;
  std::size_t stack_size_ = 0;
  boost::context::fiber context_;
};

}  // namespace onmt::emulator
