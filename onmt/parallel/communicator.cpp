#include "onmt/parallel/communicator.h"

#include <algorithm>
#include <cstring>

namespace onmt {

std::vector<std::string> Communicator::gather(std::string_view own) {
  if (size() == 1) return {std::string(own)};
  ++group_->progress();
  return group_->gather(own);
}

void Communicator::sum(std::span<double> values) {
  const std::vector<std::string> parts =
      gather({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  std::ranges::fill(values, 0);
  for (const std::string& part : parts)
    for (std::size_t i = 0; i < values.size(); ++i) {
      double value = 0;
      std::memcpy(&value, &part.at(i * sizeof value), sizeof value);
      values[i] += value;
    }
}

void Communicator::start_sum(Floats tensor) {
  if (size() == 1 || tensor.size() == 0) return;
  ++group_->progress();
  reducer_->start_sum(tensor);
}

void Communicator::finish_sums() {
  if (size() > 1) reducer_->finish_sums();
}

}  // namespace onmt
