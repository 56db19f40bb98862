#include "onmt/autograd/parameter_store.h"

#include <algorithm>
#include <cmath>

#include "onmt/base/checksum.h"
#include "onmt/base/random.h"

namespace onmt {
namespace {

using Kind = Parameter::Kind;

constexpr Index kAlignedFloats = Backend::kAlignment / sizeof(float);
constexpr Index kDenseCols = 2048;  // Kernels see the dense parameters as one matrix this wide.

Index padded_size(Index rows, Index cols) { return round_up(rows * cols, kAlignedFloats); }

float glorot_range(const Parameter& p) {
  return p.kind() == Kind::bias ? 0 : std::sqrt(6.F / float(p.rows() + p.cols()));
}

}  // namespace

const Parameter& ParameterStore::declare(const std::string& name, Index rows, Index cols, Kind kind,
                                         Index frozen_cols) {
  require(flat_size_ == 0, "{} is declared after allocation", name);
  parameters_.emplace_back(name, rows, cols, kind, frozen_cols).store_ = this;
  return parameters_.back();
}

Tensor Parameter::bf16() const {
  Buffer& copy = store_->bf16_values_;
  if (copy.bytes() == 0) {
    copy = Buffer(store_->backend_, store_->flat_size_ * size_of(DType::bfloat16));
    store_->round_values(0, store_->flat_size_);
  }
  if (std::exchange(has_stale_bf16_, false))
    store_->round_values(offset_, padded_size(rows(), cols()));
  return {copy.data<std::uint16_t>() + offset_, rows(), cols(), DType::bfloat16};
}

void ParameterStore::round_values(Index first, Index count) const {
  if (bf16_values_.bytes() == 0) return;
  const Index rows = count / kAlignedFloats;
  backend_.pointwise(
      {.from = Floats{values_.data<float>() + first, rows, kAlignedFloats},
       .to = {bf16_values_.data<std::uint16_t>() + first, rows, kAlignedFloats, DType::bfloat16}});
}

Index ParameterStore::freeze(std::string_view name) {
  require(flat_size_ == 0, "{} is frozen after allocation", name);
  Index matched = 0;
  for (Parameter& p : parameters_) {
    if (p.name() != name && !p.name().starts_with(std::string(name) + ".")) continue;
    p.frozen_cols_ = p.cols();
    ++matched;
  }
  return matched;
}

void ParameterStore::train_last_rows(const Parameter& matrix, Index first_row, float scale) {
  const Parameter& rows = declare(matrix.name() + ".new_rows", matrix.rows() - first_row,
                                  matrix.cols(), Kind::new_rows);
  Parameter& p = *std::ranges::find(parameters_, matrix.name(), &Parameter::name);
  p.frozen_cols_ = p.cols();
  p.new_rows_ = &rows;
  p.new_row_scale_ = scale;
}

void ParameterStore::read_new_rows(const Buffer& flat) const {
  for (const Parameter& p : parameters_)
    if (const Parameter* rows = p.new_rows())
      backend_.move_rows({.from = p.part_of(flat).slice(p.first_new_row(), rows->rows()),
                          .to = rows->part_of(flat),
                          .scale = 1 / p.new_row_scale_});
}

void ParameterStore::write_new_rows(const Buffer& flat) const {
  for (const Parameter& p : parameters_)
    if (const Parameter* rows = p.new_rows())
      backend_.move_rows({.from = rows->part_of(flat),
                          .to = p.part_of(flat).slice(p.first_new_row(), rows->rows()),
                          .scale = p.new_row_scale_});
}

void ParameterStore::allocate() {
  require(flat_size_ == 0, "the parameters are allocated twice");
  const auto place = [&](Parameter& p) {
    p.offset_ = flat_size_;
    flat_size_ += padded_size(p.rows(), p.cols());
  };
  // New rows come first, since backward reaches the embeddings last.
  for (Parameter& p : parameters_)
    if (p.kind() == Kind::new_rows) place(p);
  for (Parameter& p : parameters_) {
    if (p.kind() == Kind::new_rows) continue;
    p.gradient_offset_ = flat_size_;
    if (!p.is_frozen() && p.kind() != Kind::table) place(p);
  }
  // At least one row, so that no kernel gets an empty matrix when only tables are trained.
  dense_size_ = round_up(std::max<Index>(flat_size_, 1), kDenseCols);
  flat_size_ = dense_size_;
  for (Parameter& p : parameters_)
    if (!p.is_frozen() && p.kind() == Kind::table) place(p);
  trained_size_ = flat_size_;
  for (Parameter& p : parameters_)
    if (p.is_frozen()) place(p);
  values_ = zeros_like_values();
  for (Parameter& p : parameters_) p.value_ = p.part_of(values_);
}

void ParameterStore::borrow(std::shared_ptr<const void> owner,
                            FunctionRef<BorrowedValues(const Parameter&)> values_of) {
  owner_ = std::move(owner);
  for (Parameter& p : parameters_) {
    const BorrowedValues values = values_of(p);
    p.value_ = {const_cast<void*>(values.data), p.rows(), p.cols(), values.type};
  }
}

void ParameterStore::initialize(double range, Index seed) {
  allocate();
  for (const Parameter& p : parameters_) draw(p, range, seed);
}

// Each name has a random stream, so adding a layer leaves other initial weights unchanged.
void ParameterStore::draw(const Parameter& p, double range, Index seed) const {
  Random random(seed, Checksum().add(p.name()).value());
  const float limit = range > 0 ? float(range) : p.suggested_range_.value_or(glorot_range(p));
  const Index rows_at_once = ceil_div(1 << 18, p.cols());
  std::vector<float> values;
  for (Index row = 0; row < p.rows(); row += rows_at_once) {
    const Floats part = p.value().slice(row, std::min(rows_at_once, p.rows() - row));
    values.resize(part.size());
    for (float& value : values) value = p.kind() == Kind::gain ? 1 : random.uniform(-limit, limit);
    upload(backend_, part, values);
  }
}

void ParameterStore::allocate_gradients(Index table_rows) {
  gradients_ = Buffer::of_zeros(backend_, dense_size_);
  for (const Parameter& p : parameters_)
    if (p.kind() == Kind::table)
      p.make_room(backend_, table_rows);
    else
      p.grad_ = p.part_of(gradients_);
}

void ParameterStore::values_changed() {
  round_values(0, flat_size_);
  for (const Parameter& p : parameters_) p.repack(backend_);
}

void ParameterStore::trained_values_changed() {
  write_new_rows(values_);
  round_values(0, dense_size_);
  for (const Parameter& p : parameters_) {
    p.has_stale_bf16_ = p.kind() == Kind::table && !p.is_frozen();
    if (p.new_rows() != nullptr) round_values(p.offset_, padded_size(p.rows(), p.cols()));
    if (!p.is_frozen() || p.new_rows() != nullptr) p.repack(backend_);
  }
}

void ParameterStore::swap_values(Buffer& other) {
  require(other.bytes() == values_.bytes(), "the buffer is not laid out like the values");
  std::swap(values_, other);
  for (Parameter& p : parameters_) p.value_ = p.part_of(values_);
  values_changed();
}

Index ParameterStore::weight_count() const {
  Index count = 0;
  for (const Parameter& p : parameters_)
    if (p.kind() != Kind::new_rows) count += p.rows() * p.cols();
  return count;
}

Floats ParameterStore::dense_gradients(const Parameter* first, const Parameter* end) const {
  const Index start = first != nullptr ? first->gradient_offset_ : 0;
  return {gradients_.data<float>() + start, 1,
          (end != nullptr ? end->gradient_offset_ : dense_size_) - start};
}

std::vector<ParameterStore::Segment> ParameterStore::segments() const {
  Segment dense{.offset = 0, .rows = dense_size_ / kDenseCols, .cols = kDenseCols};
  dense.gradient = dense.part_of(gradients_);
  std::vector<Segment> segments = {dense};
  for (const Parameter& p : parameters_)
    if (p.kind() == Kind::table || p.is_frozen())
      segments.push_back({p.offset_, p.rows(), p.cols(), p.grad(), p.selected_ids(),
                          p.frozen_cols(), p.kind() == Kind::table});
  return segments;
}

}  // namespace onmt
