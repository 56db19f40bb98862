#pragma once

#include <span>

#include "onmt/layers/generator.h"

namespace onmt {

// The output layer's weights for a shortlist of words, gathered and packed.
class WordSubset {
 public:
  // Reuses the previous selection's memory if that is large enough.
  void select(Context& ctx, const Generator& generator, std::span<const std::int32_t> words);

  Index size() const { return bias_.cols; }
  // Writes the first size() columns.
  void logits(Backend& backend, Floats x, Floats out) const {
    backend.gemm({x, weight_, bias_, out.columns(0, size())});
  }

 private:
  Buffer memory_;
  PackedWeight weight_;
  Floats bias_;
};

}  // namespace onmt
