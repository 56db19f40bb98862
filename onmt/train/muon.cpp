#include "onmt/train/muon.h"

#include <algorithm>
#include <cmath>

#include "onmt/tensor/counting_backend.h"
#include "onmt/tensor/update_rules.h"

namespace onmt {
namespace {

Floats zeros(Context& ctx, Index rows, Index cols) {
  const Floats made = ctx.scratch(rows, cols);
  clear(ctx.backend(), made);
  return made;
}

// x over its Frobenius norm. A step of SGD from zero does that, with a clip that always applies.
Floats normalized(Context& ctx, Floats x) {
  const Floats squared_norm = zeros(ctx, 1, 1), result = zeros(ctx, x.rows, x.cols);
  ctx.backend().sum_squares({x, squared_norm});
  ctx.backend().update(
      {.settings = {.rule = optimizers::kSgd, .rate = -1, .gradient_scale = 1e12F, .max_norm = 1},
       .squared_norm = squared_norm,
       .values = result,
       .gradient = x});
  return result;
}

// to += a * b, or a * transpose(b).
void add_product(Context& ctx, Floats to, Floats a, Floats b, bool transposes) {
  PackedWeight weight{.source = b, .is_backward = !transposes, .multiplies_gradients = false};
  weight.packed = ctx.scratch<std::byte>(1, ctx.backend().packed_bytes(weight)).data;
  ctx.backend().pack(weight);
  ctx.backend().gemm({.a = a, .weight = weight, .out = to, .accumulate = true});
}

// One Newton-Schulz iteration: X becomes a X + (b G + c G^2) X, where G is the smaller Gram matrix.
void iterate(Context& ctx, Floats x, Floats next) {
  constexpr float kA = 3.4445F, kB = -4.7750F, kC = 2.0315F;
  Backend& backend = ctx.backend();
  const bool is_tall = x.rows > x.cols;
  const Index size = std::min(x.rows, x.cols);
  const Floats gram = zeros(ctx, size, size), factor = ctx.scratch(size, size);
  const WeightGradient::Use itself{x, x};
  if (is_tall)
    backend.weight_gradient({{&itself, 1}, gram});
  else
    add_product(ctx, gram, x, x, /*transposes=*/true);

  backend.move_rows({.from = gram, .to = factor, .scale = kB / kC});
  add_product(ctx, factor, gram, gram, /*transposes=*/true);
  backend.move_rows({.from = factor, .to = factor, .scale = kC});
  backend.move_rows({.from = x, .to = next, .scale = kA});
  add_product(ctx, next, is_tall ? x : factor, is_tall ? factor : x, /*transposes=*/is_tall);
}

}  // namespace

bool is_hidden_matrix(const Parameter& p) {
  const std::string& name = p.name();
  return p.kind() == Parameter::Kind::weight && p.rows() > 1 &&
         (name.starts_with("encoder.") || name.starts_with("decoder.")) &&
         !name.ends_with(".positions") && !name.ends_with(".score_bias");
}

void muon_update(Context& scratch, const Update& update) {
  constexpr int kIterations = 5;
  constexpr float kAdamRootMeanSquare = 0.2F;
  scratch.reset();
  const Index rows = update.values.rows, cols = update.values.cols;
  Update momentum = update;
  momentum.settings.stage = UpdateSettings::Stage::momentum;
  momentum.settings.rate = -1;
  momentum.values = zeros(scratch, rows, cols);
  scratch.backend().update(momentum);

  Floats x = normalized(scratch, momentum.values), spare = momentum.values;
  for (int i = 0; i < kIterations; ++i) {
    iterate(scratch.inner(), x, spare);
    std::swap(x, spare);
  }

  Update step = update;
  step.settings.stage = UpdateSettings::Stage::step;
  step.settings.gradient_scale = kAdamRootMeanSquare * std::sqrt(float(std::max(rows, cols)));
  step.settings.max_norm = 0;
  step.loss_scale = {};
  step.gradient = x;
  scratch.backend().update(step);
}

Context::Footprint muon_footprint(const ParameterStore& store) {
  CountingBackend dry_run(store.backend());
  Context scratch(dry_run, Context::Mode::inference);
  Context::Footprint most;
  for (const Parameter& p : store.parameters()) {
    if (!is_hidden_matrix(p) || p.is_frozen()) continue;
    muon_update(scratch, {.values = {nullptr, p.rows(), p.cols()}});
    most.grow_to(scratch.footprint());
  }
  return most;
}

}  // namespace onmt
