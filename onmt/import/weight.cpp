#include "onmt/import/weight.h"

#include <algorithm>

#include "onmt/base/caller_stop.h"

namespace onmt {

Weight::Weight(Index rows, Index cols, std::vector<float> values)
    : Weight(rows, cols, [cols, values = std::move(values)](Index row, std::span<float> out) {
        std::copy_n(values.begin() + row * cols, cols, out.begin());
      }) {}

Weight Weight::zeros(Index rows, Index cols) {
  return {rows, cols, [](Index, std::span<float> out) { std::ranges::fill(out, 0.F); }};
}

std::vector<float> Weight::values() const {
  std::vector<float> all(rows_ * cols_);
  for (Index row = 0; row < rows_; ++row) read_row(row, std::span(all).subspan(row * cols_, cols_));
  return all;
}

void Weight::write(const ArchiveWriter::Sink& sink) const {
  const Index rows_at_once = ceil_div(1 << 18, cols_);
  for (Index row = 0; row < rows_; row += rows_at_once) {
    throw_if_stopped();
    const std::vector<float> part = slice(row, std::min(rows_at_once, rows_ - row)).values();
    sink(std::as_bytes(std::span(part)));
  }
}

Weight Weight::with_rows(std::vector<Index> order) const {
  require(std::ranges::all_of(order, [&](Index row) { return row < rows_; }), "a row is missing");
  const Index count = std::ssize(order);
  return {count, cols_, [from = *this, order = std::move(order)](Index row, std::span<float> out) {
            if (order[row] >= 0) return from.read_row(order[row], out);
            std::ranges::fill(out, 0.F);
          }};
}

Weight Weight::slice(Index first_row, Index count) const {
  require(first_row + count <= rows_, "rows up to {} of {}", first_row + count, rows_);
  return {count, cols_, [from = *this, first_row](Index row, std::span<float> out) {
            from.read_row(first_row + row, out);
          }};
}

Weight Weight::columns(Index first, Index count) const {
  require(first + count <= cols_, "columns up to {} of {}", first + count, cols_);
  return {rows_, count, [from = *this, first](Index row, std::span<float> out) {
            std::vector<float> whole(from.cols());
            from.read_row(row, whole);
            std::copy_n(whole.begin() + first, out.size(), out.begin());
          }};
}

Weight Weight::scaled(float factor) const {
  return {rows_, cols_, [from = *this, factor](Index row, std::span<float> out) {
            from.read_row(row, out);
            for (float& value : out) value *= factor;
          }};
}

Weight Weight::plus_product(const Weight& up, const Weight& down, float factor) const {
  require(up.rows() == rows_ && up.cols() == down.rows() && down.cols() == cols_,
          "an adapter does not fit its weight");
  return {rows_, cols_,
          [from = *this, up = up.scaled(factor), down = down.values()](Index row,
                                                                       std::span<float> out) {
            from.read_row(row, out);
            const float* term = down.data();
            for (const float share : up.slice(row, 1).values())
              for (float& value : out) value += share * *term++;
          }};
}

void Weight::append(const Weight& below) {
  require(rows_ == 0 || cols_ == below.cols(), "{} columns under {}", below.cols(), cols_);
  *this = {rows_ + below.rows(), below.cols(),
           [above = *this, below](Index row, std::span<float> out) {
             if (row < above.rows()) return above.read_row(row, out);
             below.read_row(row - above.rows(), out);
           }};
}

bool Weight::operator==(const Weight& other) const {
  if (rows_ != other.rows_ || cols_ != other.cols_) return false;
  for (Index row = 0; row < rows_ && !is_same_as(other); ++row)
    if (slice(row, 1).values() != other.slice(row, 1).values()) return false;
  return true;
}

void add_weight(ArchiveWriter& archive, const std::string& name, const Weight& weight,
                std::vector<Index> shape) {
  if (shape.empty()) shape = {weight.rows(), weight.cols()};
  archive.add(name, kElementType<float>, std::move(shape),
              [weight](const ArchiveWriter::Sink& sink) { weight.write(sink); });
}

}  // namespace onmt
