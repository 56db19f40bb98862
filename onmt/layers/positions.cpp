#include "onmt/layers/positions.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "onmt/ops/rows.h"
#include "onmt/ops/transformer.h"

namespace onmt {
namespace {

using PositionKind = PositionSpec::Kind;

// Sines are slow compared with a small model's step, so each thread caches its tables.
Floats upload_sin_cos(Context& ctx, PositionKind kind, Index first_position, Index count,
                      Index size) {
  thread_local std::map<std::pair<PositionKind, Index>, std::vector<float>> tables;
  std::vector<float>& table = tables[{kind, size}];
  for (Index t = std::ssize(table) / size; t < first_position + count; ++t)
    for (Index col = 0; col < size; ++col) table.push_back(sinusoid(kind, t, col, size));
  return {ctx.upload_row(std::span(table).subspan(first_position * size, count * size)).data, count,
          size};
}

// Near keys have a bucket each, and farther ones share buckets on a logarithmic scale. Unless
// attention is causal, the upper half of the buckets is for keys that come after their query.
std::int32_t bucket_of_distance(Index key_minus_query, const PositionSpec& spec, bool is_causal) {
  const Index buckets = is_causal ? spec.buckets : spec.buckets / 2;
  const Index first = !is_causal && key_minus_query > 0 ? buckets : 0;
  const Index distance =
      is_causal ? std::max<Index>(-key_minus_query, 0) : std::abs(key_minus_query);
  const Index exact = buckets / 2;
  if (distance < exact) return std::int32_t(first + distance);
  const double share = std::log2(double(distance) / double(exact)) /
                       std::log2(double(spec.max_distance) / double(exact));
  return std::int32_t(first +
                      std::min(exact + Index(share * double(buckets - exact)), buckets - 1));
}

}  // namespace

float sinusoid(PositionKind kind, Index position, Index col, Index size) {
  const bool alternates = kind == PositionKind::sinusoidal || kind == PositionKind::rotary;
  const Index sines = ceil_div(size, 2);
  const Index frequency = alternates ? col / 2 : col % sines;
  const Index span = kind == PositionKind::sinusoidal_fairseq ? std::max<Index>(size - 2, 1) : size;
  const double angle = double(position) * std::pow(10000, -double(2 * frequency) / double(span));
  const bool is_sine = alternates ? col % 2 == 0 : col < sines;
  return float(is_sine ? std::sin(angle) : std::cos(angle));
}

Positions::Positions(ParameterStore& store, const std::string& name, const PositionSpec& spec,
                     const Sizes& sizes, bool is_causal)
    : spec_(spec), sin_cos_size_(spec.kind == PositionKind::rotary ? sizes.head : sizes.model) {
  if (spec.kind == PositionKind::learned) {
    table_ = &store.weight(name + ".positions", spec.max_positions, sizes.model);
    table_->suggest_range(0.5);
  } else if (spec.kind == PositionKind::score_bias) {
    table_ = &store.weight(name + ".score_bias", spec.buckets, sizes.heads);
    for (Index distance = -spec.max_distance; distance <= spec.max_distance; ++distance)
      buckets_.push_back(bucket_of_distance(distance, spec, is_causal));
  }
}

PositionInput Positions::prepare(Context& ctx, const Layout& layout) const {
  std::vector<std::int32_t> positions;
  for (std::int32_t t = 0; t < layout.steps(); ++t)
    positions.insert(positions.end(), layout.width(t), t);
  return prepare(ctx, std::move(positions));
}

PositionInput Positions::prepare(Context& ctx, std::vector<std::int32_t> positions) const {
  if (spec_.kind == PositionKind::none) return {};
  if (spec_.kind == PositionKind::score_bias)
    return {.learned = prepare_lookup(ctx, *table_, buckets_)};
  if (spec_.kind == PositionKind::learned) {
    for (std::int32_t& position : positions)
      position = std::int32_t(std::min(position + spec_.offset, table_->rows() - 1));
    return {.learned = prepare_lookup(ctx, *table_, positions)};
  }
  const auto [first, last] = std::ranges::minmax(positions);
  for (std::int32_t& position : positions) position -= first;
  return {ctx.upload(positions),
          upload_sin_cos(ctx, spec_.kind, first + spec_.offset, last - first + 1, sin_cos_size_)};
}

void Positions::add_to(Context& ctx, Var x, const PositionInput& input) const {
  if (spec_.kind == PositionKind::learned) add_into(ctx, x, embed(ctx, input.learned));
  if (input.sin_cos && spec_.kind != PositionKind::rotary)
    ctx.backend().move_rows(
        {.from = input.sin_cos, .from_rows = input.steps, .to = x.value, .accumulate = true});
}

void Positions::apply_rotary(Context& ctx, Var queries_and_keys, const PositionInput& input) const {
  if (spec_.kind == PositionKind::rotary) rotate(ctx, queries_and_keys, input.sin_cos, input.steps);
}

Var Positions::score_bias(Context& ctx, const PositionInput& input) const {
  return spec_.kind == PositionKind::score_bias ? embed(ctx, input.learned) : Var{};
}

}  // namespace onmt
