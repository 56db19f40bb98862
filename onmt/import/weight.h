// A matrix on its way between another toolkit's layout and ours. Its rows are computed when they
// are read, so a model is converted without ever being in memory whole.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "onmt/io/archive.h"

namespace onmt {

class Weight {
 public:
  using RowReader = std::function<void(Index row, std::span<float> out)>;

  Weight() = default;
  Weight(Index rows, Index cols, RowReader reader)
      : rows_(rows), cols_(cols), reader_(std::make_shared<const RowReader>(std::move(reader))) {}
  Weight(Index rows, Index cols, std::vector<float> values);
  static Weight zeros(Index rows, Index cols);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  void read_row(Index row, std::span<float> out) const { (*reader_)(row, out); }
  std::vector<float> values() const;
  // Hands all rows to the sink, as fp32.
  void write(const ArchiveWriter::Sink& sink) const;

  // Row r of the result is row order[r], or zeros if order[r] is negative.
  Weight with_rows(std::vector<Index> order) const;
  Weight slice(Index first_row, Index count) const;
  Weight columns(Index first, Index count) const;
  Weight scaled(float factor) const;
  // The same values in another shape. This one holds them in memory.
  Weight reshaped(Index rows, Index cols) const { return {rows, cols, values()}; }
  // This matrix plus `factor` times the product of `up` and `down`.
  Weight plus_product(const Weight& up, const Weight& down, float factor) const;
  // Appends the rows of `below`, which must have the same width.
  void append(const Weight& below);

  // Whether one is a copy of the other. operator== also compares the values.
  bool is_same_as(const Weight& other) const { return reader_ == other.reader_; }
  bool operator==(const Weight& other) const;

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::shared_ptr<const RowReader> reader_;
};

// Keyed by the parameter names of docs/formats.md.
using Weights = std::map<std::string, Weight>;

// Adds the weight as an fp32 array. Without a `shape`, it is a matrix.
void add_weight(ArchiveWriter& archive, const std::string& name, const Weight& weight,
                std::vector<Index> shape = {});

}  // namespace onmt
