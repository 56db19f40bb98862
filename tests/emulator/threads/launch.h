// A kernel launch that has passed its checks, with its own copy of the arguments.
#pragma once

#include <cstddef>
#include <vector>

#include "onmt/base/index.h"
#include "tests/emulator/hooks.h"

namespace onmt::emulator {

struct Launch {
  Kernel kernel;
  Geometry geometry;
  std::vector<std::byte> arguments;
};

inline Index volume(dim3 size) { return Index(size.x) * size.y * size.z; }

// x runs fastest.
inline uint3 coordinates(Index index, dim3 size) {
  return {unsigned(index % size.x), unsigned(index / size.x % size.y),
          unsigned(index / size.x / size.y)};
}

// Runs every thread of the grid to its end.
void run(const Launch& launch);

}  // namespace onmt::emulator
