#pragma once

#include <span>
#include <vector>

#include "onmt/base/random.h"
#include "onmt/tensor/arena.h"

namespace onmt::checks {

// Makes a kernel's arguments, the same ones on any back end, and afterwards reads them all back.
// Guard values between the rows expose a kernel that writes out of bounds.
class Workbench {
 public:
  explicit Workbench(Backend& backend) : backend_(backend), arena_(backend) {}

  Backend& backend() const { return backend_; }
  Random& random() { return random_; }

  Floats uniform(Index rows, Index cols, float low = -1, float high = 1);
  Floats tensor(Index rows, Index cols, std::span<const float> values);
  // Full of NaN, so that a kernel must not read it first.
  Floats output(Index rows, Index cols);
  Ids ids(std::span<const std::int32_t> values, Index cols = 1);
  std::vector<std::int32_t> permutation(Index count);
  // Draws each id from [low, high).
  Ids random_ids(Index count, Index low, Index high);
  // A weight with no gaps, packed.
  PackedWeight weight(Index rows, Index cols, bool is_backward);

  // Leaves a tensor that the kernel may destroy out of read_back().
  void ignore(Floats tensor);

  std::vector<float> read_back() const;

 private:
  Backend& backend_;
  Arena arena_;
  Random random_{1};
  std::vector<Floats> tensors_;  // With their gaps.
  std::vector<Ids> ids_;
};

}  // namespace onmt::checks
