#include "onmt/checks/workbench.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace onmt::checks {

Floats Workbench::tensor(Index rows, Index cols, std::span<const float> values) {
  constexpr Index kGap = 3;
  constexpr float kGuardValue = 77;
  const Floats whole = tensors_.emplace_back(arena_.make(rows, cols + kGap));
  std::vector<float> guarded(whole.size(), kGuardValue);
  for (Index row = 0; row < rows; ++row)
    std::copy_n(values.begin() + row * cols, cols, guarded.begin() + row * whole.cols);
  upload(backend_, whole, guarded);
  return whole.columns(0, cols);
}

Floats Workbench::uniform(Index rows, Index cols, float low, float high) {
  std::vector<float> values(rows * cols);
  for (float& value : values) value = random_.uniform(low, high);
  return tensor(rows, cols, values);
}

Floats Workbench::output(Index rows, Index cols) {
  return tensor(rows, cols, std::vector(rows * cols, std::numeric_limits<float>::quiet_NaN()));
}

Ids Workbench::ids(std::span<const std::int32_t> values, Index cols) {
  const Ids made = ids_.emplace_back(arena_.make<std::int32_t>(std::ssize(values) / cols, cols));
  upload(backend_, made, values);
  return made;
}

std::vector<std::int32_t> Workbench::permutation(Index count) {
  std::vector<std::int32_t> list(count);
  std::iota(list.begin(), list.end(), 0);
  random_.shuffle(std::span(list));
  return list;
}

Ids Workbench::random_ids(Index count, Index low, Index high) {
  std::vector<std::int32_t> values(count);
  for (std::int32_t& value : values) value = std::int32_t(low + random_.below(high - low));
  return ids(values);
}

PackedWeight Workbench::weight(Index rows, Index cols, bool is_backward) {
  PackedWeight weight{{uniform(1, rows * cols).data, rows, cols}, is_backward};
  weight.packed = arena_.make<std::byte>(1, backend_.packed_bytes(weight)).data;
  backend_.pack(weight);
  return weight;
}

void Workbench::ignore(Floats tensor) {
  std::erase_if(tensors_, [&](const Floats& t) { return t.data == tensor.data; });
}

std::vector<float> Workbench::read_back() const {
  std::vector<float> all;
  const auto append = [&](const auto& values) {
    all.insert(all.end(), values.begin(), values.end());
  };
  for (const Floats& tensor : tensors_) append(download(backend_, tensor));
  // An id is split into two numbers, so that a relative tolerance does not hide an id that is off
  // by one.
  for (const Ids& ids : ids_)
    for (const std::int32_t id : download(backend_, ids))
      all.insert(all.end(), {float(id >> 10), float(id % 1024)});
  return all;
}

}  // namespace onmt::checks
