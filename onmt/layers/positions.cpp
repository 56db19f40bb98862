#include "onmt/layers/positions.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "onmt/ops/rows.h"
#include "onmt/ops/transformer.h"

namespace onmt {
namespace {

// Sines are slow beside a small model's step, so each thread keeps those that it has made.
Tensor upload_sin_cos(Context& ctx, Index first_position, Index count, Index size) {
  thread_local std::map<Index, std::vector<float>> sin_cos_by_size;
  std::vector<float>& sin_cos = sin_cos_by_size[size];
  for (Index t = std::ssize(sin_cos) / size; t < first_position + count; ++t)
    for (Index col = 0; col < size; ++col) {
      const double angle = double(t) * std::pow(10000, -double(col - col % 2) / double(size));
      sin_cos.push_back(float(col % 2 == 0 ? std::sin(angle) : std::cos(angle)));
    }
  return {ctx.upload_row(std::span(sin_cos).subspan(first_position * size, count * size)).data,
          count, size};
}

}  // namespace

Positions::Positions(ParameterStore& store, const std::string& name, Kind kind, Index size,
                     Index heads, Index most)
    : kind_(kind), wave_size_(kind == Kind::rotary ? size / heads : size) {
  if (kind != Kind::learned) return;
  table_ = &store.weight(name + ".positions", most, size);
  table_->suggest_range(0.5);
}

PositionInput Positions::prepare(Context& ctx, const Layout& layout) const {
  std::vector<std::int32_t> positions;
  for (std::int32_t t = 0; t < layout.steps(); ++t)
    positions.insert(positions.end(), layout.width(t), t);
  return prepare(ctx, std::move(positions));
}

PositionInput Positions::prepare(Context& ctx, std::vector<std::int32_t> positions) const {
  if (kind_ == Kind::none) return {};
  const auto [first, last] = std::ranges::minmax(positions);
  for (std::int32_t& position : positions)
    position =
        table_ != nullptr ? std::min(position, std::int32_t(table_->rows() - 1)) : position - first;
  if (table_ != nullptr) return {.learned = prepare_lookup(ctx, *table_, positions)};
  return {ctx.upload(positions), upload_sin_cos(ctx, first, last - first + 1, wave_size_)};
}

void Positions::add_to(Context& ctx, Var x, const PositionInput& input) const {
  if (kind_ == Kind::learned) add_into(ctx, x, embed(ctx, input.learned));
  if (kind_ == Kind::sinusoidal)
    ctx.backend().move_rows(
        {.from = input.sin_cos, .from_rows = input.steps, .to = x.value, .accumulate = true});
}

void Positions::apply_rotary(Context& ctx, Var queries_and_keys, const PositionInput& input) const {
  if (kind_ == Kind::rotary) rotate(ctx, queries_and_keys, input.sin_cos, input.steps);
}

}  // namespace onmt
