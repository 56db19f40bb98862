// Stops the program at a mistake that a real GPU would answer with a hang or with wrong numbers.
#pragma once

#include <cstdlib>
#include <iostream>

namespace onmt::emulator {

template <class... Parts>
[[noreturn, gnu::cold]] void defect(const Parts&... parts) {
  ((std::cerr << "CUDA emulator: ") << ... << parts) << ".\n";
  std::abort();
}

}  // namespace onmt::emulator
