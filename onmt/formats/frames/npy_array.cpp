#include "onmt/formats/frames/npy_array.h"

#include <fp16.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/frames/frame_reader.h"

namespace onmt {
namespace {

constexpr std::uint64_t kMaxHeaderBytes = 1 << 20;

std::uint64_t integer_in(std::string_view bytes, bool is_big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value = value << 8 | std::uint8_t(bytes[is_big_endian ? i : bytes.size() - 1 - i]);
  return value;
}

// The text after a key in the header, which is a Python dictionary with its spaces removed.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::string quoted = fmt::format("'{}':", key);
  const std::size_t at = header.find(quoted);
  return at < header.size() ? header.substr(at + quoted.size()) : "";
}

}  // namespace

void NpyArrays::refuse(std::string_view cause) const {
  throw InputError(
      "'{}' {}. Save numbers as [frames, size] or [sequences, frames, size], with "
      "numpy.save; for unequal lengths, an array each with numpy.savez.",
      name_, cause);
}

bool NpyArrays::has(std::size_t count) {
  if (buffer_.size() - taken_ >= count) return true;
  buffer_.erase(0, taken_);
  taken_ = 0;
  while (buffer_.size() < count && !is_exhausted_) is_exhausted_ = !bytes_->pull(buffer_);
  return buffer_.size() >= count;
}

std::string NpyArrays::take(std::size_t count) {
  if (!has(count))
    throw InputError("'{}' ends inside an array. It was cut short: copy it again.", name_);
  taken_ += count;
  return buffer_.substr(taken_ - count, count);
}

void NpyArrays::read_header() {
  const std::string start = take(8);
  if (!start.starts_with("\x93NUMPY")) refuse("holds something that is no NumPy array");
  const std::uint64_t length = integer_in(take(start[6] == 1 ? 2 : 4), false);
  if (length > kMaxHeaderBytes) refuse("has a damaged header");
  const std::string header = replaced(replaced(take(length), " ", ""), "\"", "'");

  const std::string_view type = after_key(header, "descr").substr(0, 5);
  constexpr std::array<std::string_view, 12> kTypes = {"f2'", "f4'", "f8'", "i1'", "i2'", "i4'",
                                                       "i8'", "u1'", "u2'", "u4'", "u8'", "b1'"};
  if (type.size() < 5 || std::ranges::count(kTypes, type.substr(2)) == 0)
    refuse("holds objects, text or records");
  is_big_endian_ = type[1] == '>';
  kind_ = type[2];
  item_bytes_ = type[3] - '0';
  is_column_major_ = after_key(header, "fortran_order").starts_with("True");
  parse_shape(after_key(header, "shape"));
  sequences_read_ = 0;
}

void NpyArrays::parse_shape(std::string_view text) {
  if (!text.starts_with('(')) refuse("has a damaged header");
  std::vector<Index> shape;
  for_each_part(text.substr(1, text.find(')') - 1), ',', [&](std::string_view number) {
    Index& size = shape.emplace_back(-1);
    std::from_chars(number.data(), number.data() + number.size(), size);
    if (size < 0) refuse("has a damaged header");
  });
  if (shape.empty() || shape.size() > 3) refuse(fmt::format("has {} dimensions", shape.size()));
  if (shape.size() == 1) shape.push_back(1);
  if (shape.size() == 2) shape.insert(shape.begin(), 1);
  sequences_ = shape[0];
  frames_ = shape[1];
  size_ = shape[2];
  if (size_ == 0 || sequences_ == 0 || (frames_ == 0 && sequences_ > 1))
    refuse("has an empty dimension");
  if (double(is_column_major_ ? sequences_ : 1) * double(frames_) * double(size_) >
      kMaxSequenceValues)
    refuse(fmt::format("has more than {} numbers in a sequence", kMaxSequenceValues));
}

float NpyArrays::number_at(Index index) const {
  const std::uint64_t bits =
      integer_in(std::string_view(data_).substr(index * item_bytes_, item_bytes_), is_big_endian_);
  const Index unused_bits = 64 - 8 * item_bytes_;
  if (kind_ == 'i') return float(std::int64_t(bits << unused_bits) >> unused_bits);
  if (kind_ != 'f') return float(bits);
  if (item_bytes_ == 2) return fp16_ieee_to_fp32_value(std::uint16_t(bits));
  if (item_bytes_ == 4) return std::bit_cast<float>(std::uint32_t(bits));
  const auto wide = std::bit_cast<double>(bits);
  return std::abs(wide) < 3e38 ? float(wide) : NAN;
}

bool NpyArrays::next(std::vector<float>& values) {
  if (sequences_read_ == sequences_) {
    if (!has(1)) return false;
    read_header();
  }
  if (!is_column_major_ || sequences_read_ == 0)
    data_ = take((is_column_major_ ? sequences_ : 1) * frames_ * size_ * item_bytes_);
  values.resize(frames_ * size_);
  for (Index t = 0; t < frames_; ++t)
    for (Index i = 0; i < size_; ++i)
      values[t * size_ + i] = number_at(
          is_column_major_ ? sequences_read_ + sequences_ * (t + frames_ * i) : t * size_ + i);
  ++sequences_read_;
  return true;
}

}  // namespace onmt
