#include "onmt/layers/positions.h"

#include <algorithm>
#include <cmath>

#include "onmt/ops/rows.h"
#include "onmt/ops/transformer.h"

namespace onmt {
namespace {

Tensor upload_waves(Context& ctx, Index first_position, Index count, Index size) {
  std::vector<float> waves(count * size);
  for (Index col = 0; col < size; ++col) {
    const double frequency = std::pow(10000, -double(col - col % 2) / double(size));
    for (Index t = 0; t < count; ++t) {
      const double angle = double(first_position + t) * frequency;
      waves[t * size + col] = float(col % 2 == 0 ? std::sin(angle) : std::cos(angle));
    }
  }
  return {ctx.upload_row(waves).data, count, size};
}

}  // namespace

Positions::Positions(ParameterStore& store, const std::string& name, Kind kind, Index size,
                     Index heads, Index most)
    : kind_(kind), wave_size_(kind == Kind::rotary ? size / heads : size) {
  if (kind != Kind::learned) return;
  table_ = &store.weight(name + ".positions", most, size);
  table_->suggest_range(0.5);
}

PositionInput Positions::prepare(Context& ctx, const Layout& layout, Index first_position) const {
  if (kind_ == Kind::none) return {};
  std::vector<std::int32_t> steps;
  for (Index t = 0; t < layout.steps(); ++t)
    steps.insert(steps.end(), layout.width(t),
                 table_ != nullptr ? std::min(first_position + t, table_->rows() - 1) : t);
  if (table_ != nullptr) return {.learned = prepare_lookup(ctx, *table_, steps)};
  return {ctx.upload(steps), upload_waves(ctx, first_position, layout.steps(), wave_size_)};
}

void Positions::add_to(Context& ctx, Var x, const PositionInput& input) const {
  if (kind_ == Kind::learned) add_into(ctx, x, embed(ctx, input.learned));
  if (kind_ == Kind::sinusoidal)
    ctx.backend().move_rows(
        {.from = input.waves, .from_rows = input.steps, .to = x.value, .accumulate = true});
}

void Positions::turn(Context& ctx, Var queries_and_keys, const PositionInput& input) const {
  if (kind_ == Kind::rotary) rotate(ctx, queries_and_keys, input.waves, input.steps);
}

}  // namespace onmt
