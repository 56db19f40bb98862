#pragma once

#include "onmt/io/archive.h"
#include "onmt/tensor/buffer.h"

namespace onmt {

// Dynamic loss scaling. In fp16 small gradients would round to zero, so the loss is multiplied by
// the largest factor that does not overflow. The factor is kept and adapted on the device.
class LossScale {
 public:
  explicit LossScale(Backend& backend);

  // [1, 1] in fp16, and otherwise empty.
  Floats factor() const { return state().columns(0, 1); }
  void adapt(Floats squared_norm);

  void store(ArchiveWriter& archive) const;
  void load(const Archive& archive);

 private:
  Floats state() const { return {memory_.data<float>(), 1, 2}; }

  Backend& backend_;
  Buffer memory_;
};

}  // namespace onmt
