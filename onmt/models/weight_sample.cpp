#include "onmt/models/weight_sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "onmt/device/device.h"
#include "onmt/models/quantization.h"

namespace onmt {
namespace {

double dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

WeightSample::WeightSample(const ModelFile& file) {
  constexpr Index kSize = 20'000;
  const std::unique_ptr<Backend> host = open_cpu(1);
  const std::unique_ptr<Model> model = file.declare(*host);
  std::vector<const Parameter*> matrices;
  for (const Parameter& p : model->parameters().parameters())
    if (p.rows() > 1 && p.kind() == Parameter::Kind::weight && !p.name().ends_with("embedding") &&
        !p.name().starts_with("generator.")) {
      matrices.push_back(&p);
      population_ += p.rows() * p.cols();
    }

  const Archive& archive = file.archive();
  const Index stride = (population_ / kSize) | 1;  // Odd, so that it does not stay in one column.
  for (const Parameter* p : matrices) {
    std::vector<float> storage;
    const auto all = stored_floats(archive, p->name(), p->rows(), p->cols(), storage);
    for (Index i = 0; i < std::ssize(all); i += stride) values_.push_back(all[i]);
    archive.release(p->name());
  }
}

double WeightSample::root_mean_square() const {
  return std::sqrt(dot(values_, values_) / double(std::max<std::size_t>(values_.size(), 1)));
}

double root_mean_square_of_rows(const ModelFile& file, const std::string& name, Index rows) {
  constexpr Index kSampledRows = 256;
  const std::unique_ptr<Backend> host = open_cpu(1);
  const std::unique_ptr<Model> model = file.declare(*host);
  const Parameter& p = *std::ranges::find(model->parameters().parameters(), name, &Parameter::name);
  std::vector<float> values;
  for (Index row = 0; row < rows; row += ceil_div(rows, kSampledRows)) {
    values.resize(values.size() + p.cols());
    read_stored_row(file.archive(), name, p.rows(), row, std::span(values).last(p.cols()));
    file.archive().release(name);
  }
  return std::sqrt(dot(values, values) / double(values.size()));
}

double WeightSample::cosine(const WeightSample& other) const {
  require(values_.size() == other.values_.size(), "the models have different shapes");
  return dot(values_, other.values_) /
         std::sqrt(dot(values_, values_) * dot(other.values_, other.values_));
}

}  // namespace onmt
