#pragma once

#include <vector>

#include "onmt/models/model_file.h"

namespace onmt {

// Weights from all over a model's matrices, at places that depend on the architecture alone. The
// embeddings and the output layer are left out, since they change with the vocabulary.
class WeightSample {
 public:
  explicit WeightSample(const ModelFile& file);

  // The number of weights that it stands for.
  Index population() const { return population_; }
  double root_mean_square() const;
  // With a model of the same architecture: 1 for the same weights, about 0 for another seed's.
  double cosine(const WeightSample& other) const;

 private:
  std::vector<float> values_;
  Index population_ = 0;
};

}  // namespace onmt
