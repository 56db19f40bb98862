#pragma once

#include <vector>

#include "onmt/models/model_file.h"

namespace onmt {

// A sample of a model's weights, for comparing models. The sampled indices depend only on the
// architecture. Embeddings and the output layer are left out, as the vocabulary may change.
class WeightSample {
 public:
  explicit WeightSample(const ModelFile& file);

  // The number of weights that the sample was drawn from.
  Index population() const { return population_; }
  double root_mean_square() const;
  // With a model of the same architecture: 1 for the same weights, about 0 for another seed's.
  double cosine(const WeightSample& other) const;

 private:
  std::vector<float> values_;
  Index population_ = 0;
};

// Of a sample of the first `rows` rows of a stored matrix.
double root_mean_square_of_rows(const ModelFile& file, const std::string& name, Index rows);

}  // namespace onmt
