#include "onmt/import/stored_tensors.h"

#include <fp16.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "onmt/import/pickle.h"
#include "onmt/io/archive.h"

namespace onmt {
namespace {

template <class T>
T unaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

float read_half(const char* bytes) {
  return fp16_ieee_to_fp32_value(unaligned<std::uint16_t>(bytes));
}

float read_bfloat(const char* bytes) {
  return std::bit_cast<float>(std::uint32_t(unaligned<std::uint16_t>(bytes)) << 16);
}

// Whether the tensor lies within `capacity` stored elements. Overlapping strides must not give it
// more elements than that.
bool fits(const StoredTensor& tensor, Index capacity) {
  double last = 0;
  double count = 1;
  for (std::size_t d = 0; d < tensor.shape.size(); ++d) {
    if (tensor.shape[d] < 1 || tensor.strides[d] < 0) return false;
    last += double(tensor.shape[d] - 1) * double(tensor.strides[d]);
    count *= double(tensor.shape[d]);
  }
  return last < double(capacity) && count <= double(capacity);
}

Index element_bytes(const StoredTensor& tensor) {
  return tensor.type == "F32" ? 4 : tensor.type == "F16" || tensor.type == "BF16" ? 2 : 0;
}

void read_tensor_row(const StoredTensor& tensor, Index row, std::span<float> out) {
  Index start = 0;
  for (Index d = std::ssize(tensor.shape) - 2, rest = row; d >= 0; --d) {
    start += rest % tensor.shape[d] * tensor.strides[d];
    rest /= tensor.shape[d];
  }
  const Index width = element_bytes(tensor);
  const auto read_with = [&](const auto& read) {
    for (Index c = 0; c < std::ssize(out); ++c)
      out[c] = read(&tensor.bytes[(start + c * tensor.strides.back()) * width]);
  };
  if (tensor.type == "F32")
    return read_with([](const char* bytes) { return unaligned<float>(bytes); });
  read_with(tensor.type == "F16" ? read_half : read_bfloat);
}

}  // namespace

std::vector<std::string> StoredTensors::names() const {
  std::vector<std::string> list;
  list.reserve(tensors_.size());
  for (const auto& [name, tensor] : tensors_) list.push_back(name);
  return list;
}

void StoredTensors::move_from(StoredTensors& other, const std::string& from,
                              const std::string& to) {
  StoredTensor tensor = other.find(from);
  other.discard(from);
  add(to, std::move(tensor));
}

void StoredTensors::add_safetensors(const std::string& path) {
  const auto archive = std::make_shared<const Archive>(path);
  for (const std::string& name : archive->names()) {
    const std::span<const std::byte> bytes = archive->raw(name);
    const std::vector<Index>& shape = archive->shape(name);
    std::vector<Index> strides(shape.size(), 1);
    for (std::size_t d = shape.size(); d-- > 1;)
      if (__builtin_mul_overflow(strides[d], shape[d], &strides[d - 1])) strides[d - 1] = -1;
    add(name, {archive->type_of(name),
               shape,
               strides,
               {reinterpret_cast<const char*>(bytes.data()), bytes.size()},
               [archive, name] { archive->release(name); }});
  }
}

const StoredTensor& StoredTensors::find(const std::string& name) const {
  const auto entry = tensors_.find(name);
  if (entry == tensors_.end())
    throw InputError("'{}' lacks the tensor '{}'. Name a whole translation model.", path_, name);
  const StoredTensor& tensor = entry->second;
  if (element_bytes(tensor) == 0)
    throw unrepresentable(path_, fmt::format("the tensor '{}' of type {}", name, tensor.type));
  if (tensor.shape.empty() || tensor.strides.size() != tensor.shape.size() ||
      !fits(tensor, std::ssize(tensor.bytes) / element_bytes(tensor)))
    throw damaged_checkpoint(path_, fmt::format("the tensor '{}' does not fit its data", name));
  return tensor;
}

Index StoredTensors::rows(const std::string& name) const {
  const std::vector<Index>& shape = find(name).shape;
  Index count = 1;
  for (std::size_t d = 0; d + 1 < shape.size(); ++d) count *= shape[d];
  return count;
}

Index StoredTensors::cols(const std::string& name) const { return find(name).shape.back(); }

Weight StoredTensors::take(const std::string& name, Index wanted_rows, Index wanted_cols) {
  const Index height = rows(name), width = cols(name);
  if (wanted_rows == kAny) wanted_rows = height;
  if (wanted_cols == kAny) wanted_cols = width;
  if (height != wanted_rows || width != wanted_cols)
    throw unrepresentable(path_, fmt::format("the tensor '{}' as {} by {}, not {} by {}", name,
                                             height, width, wanted_rows, wanted_cols));

  const Index rows_between_releases = ceil_div(1 << 20, width);
  Weight weight(height, width,
                [=, tensor = find(name), path = path_](Index row, std::span<float> out) {
                  read_tensor_row(tensor, row, out);
                  if (!std::ranges::all_of(out, [](float value) { return std::isfinite(value); }))
                    throw InputError(
                        "'{}' has a number that is not finite in '{}'. Name an earlier checkpoint.",
                        path, name);
                  if ((height - 1 - row) % rows_between_releases == 0) tensor.release();
                });
  discard(name);
  const auto change = changes_.find(name);
  return change == changes_.end() ? weight : change->second(weight);
}

Weight StoredTensors::take_bias(const std::string& name, Index size) {
  return has(name) ? take(name, 1, size) : Weight::zeros(1, size);
}

void StoredTensors::refuse_leftovers() const {
  if (tensors_.empty()) return;
  const std::string others =
      tensors_.size() > 1 ? fmt::format(" and {} more", tensors_.size() - 1) : "";
  throw unrepresentable(path_, fmt::format("the tensor '{}'{}", tensors_.begin()->first, others));
}

InputError unrepresentable(std::string_view path, std::string_view what) {
  return InputError("'{}' has {}, which onmt cannot represent. docs/import.md lists what it can.",
                    path, what);
}

}  // namespace onmt
