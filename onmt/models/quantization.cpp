#include "onmt/models/quantization.h"

#include <algorithm>
#include <numeric>

namespace onmt {
namespace {

constexpr Index kRowsAtOnce = 256 * Int8Weight::kBlockRows;

std::vector<Index> stored_shape(Int8Weight weight) {
  return {weight.blocks(), weight.lines(), Int8Weight::kLine};
}

Int8Weight stored_matrix(const Archive& archive, const std::string& name, Index rows, Index cols) {
  if (archive.shape(name) != stored_shape({nullptr, rows, cols}))
    throw archive.damaged(fmt::format("'{}' is not {} by {}", name, rows, cols));
  return {const_cast<std::int8_t*>(archive.array<std::int8_t>(name).data()), rows, cols};
}

}  // namespace

bool is_quantizable(const Parameter& p) {
  return p.rows() > 1 && p.kind() != Parameter::Kind::adapter && p.cols() <= Int8Weight::kMaxCols;
}

void quantize_stored(const Archive& archive, const Parameter& p, Index first_row, Int8Weight to) {
  const Floats all{const_cast<float*>(archive.array<float>(p.name()).data()), p.rows(), p.cols()};
  for (Index row = 0; row < to.rows; row += kRowsAtOnce) {
    const Index count = std::min(kRowsAtOnce, to.rows - row);
    quantize(all.slice(first_row + row, count), to.slice(row, count));
    archive.release(p.name());
  }
}

void add_quantized(ArchiveWriter& archive, const Archive& from, const Parameter& p) {
  const auto produce = [&from, &p](const ArchiveWriter::Sink& sink) {
    for (Index row = 0; row < p.rows(); row += kRowsAtOnce) {
      Int8Weight part{nullptr, std::min(kRowsAtOnce, p.rows() - row), p.cols()};
      std::vector<std::int8_t> bytes(part.bytes());
      part.data = bytes.data();
      quantize_stored(from, p, row, part);
      sink(std::as_bytes(std::span(bytes)));
    }
  };
  archive.add(p.name(), kElementType<std::int8_t>, stored_shape(p.int8()), produce);
}

Int8Weight stored_int8(const Archive& archive, const Parameter& p) {
  return stored_matrix(archive, p.name(), p.rows(), p.cols());
}

std::span<const float> stored_floats(const Archive& archive, const std::string& name, Index rows,
                                     Index cols, std::vector<float>& storage) {
  if (!archive.holds<std::int8_t>(name)) return archive.array<float>(name);
  std::vector<std::int32_t> all(rows);
  std::iota(all.begin(), all.end(), 0);
  storage.assign(rows * cols, 0);
  gather_rows(stored_matrix(archive, name, rows, cols), Ids{all.data(), rows, 1},
              Floats{storage.data(), rows, cols});
  return storage;
}

void read_stored_row(const Archive& archive, const std::string& name, Index rows, Index row,
                     std::span<float> out) {
  const Index cols = std::ssize(out);
  auto id = std::int32_t(row);
  if (archive.holds<std::int8_t>(name))
    gather_rows(stored_matrix(archive, name, rows, cols), Ids{&id, 1, 1},
                Floats{out.data(), 1, cols});
  else
    std::ranges::copy(archive.array<float>(name).subspan(row * cols, cols), out.begin());
}

}  // namespace onmt
