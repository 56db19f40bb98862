// The cases of the general kernels. Each calls one kernel, and its backward kernel if it has one,
// in all the ways that its arguments allow.
#include <algorithm>
#include <array>
#include <limits>

#include "onmt/checks/kernel_checks.h"
#include "onmt/tensor/update_rules.h"

namespace onmt::checks {
namespace {

using List = std::vector<std::int32_t>;

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

List with_padding(List list) {
  for (std::size_t i = 2; i < list.size(); i += 5) list[i] = kNoRow;
  return list;
}

Floats rising_distribution(Workbench& bench, Index count) {
  std::vector<float> shares(count);
  for (Index i = 0; i < count; ++i) shares[i] = float(2 * i + 1) / float(count * count);
  return bench.tensor(1, count, shares);
}

// Sentences of lengths 1, 0, 70, 3..., so that some outgrow a warp and one is only padding.
template <bool kIsAdditive>
void attention(Workbench& bench, Size size) {
  constexpr std::array kLengths = {1, 0, 70, 3, 17};
  const auto [rows, cols] = size;
  List spans;
  std::int32_t tokens = 0;
  for (Index sentence = 0; sentence < rows; ++sentence) {
    spans.insert(spans.end(), {tokens, kLengths.at(sentence % kLengths.size())});
    tokens += spans.back();
  }
  const Floats values = bench.uniform(tokens, cols, -0.5, 0.5);
  const Attention forward{
      .query = bench.uniform(rows, cols, -0.5, 0.5),
      .keys = kIsAdditive ? bench.uniform(tokens, cols) : values,
      .values = values,
      .score_vector = kIsAdditive ? bench.uniform(1, cols, -0.2, 0.2) : Floats{},
      .sentences = bench.ids(bench.permutation(rows)),
      .spans = bench.ids(spans, 2),
      .weights = bench.output(rows, 71),
      .context = bench.output(rows, cols)};
  bench.backend().attention(forward);
  bench.backend().move_rows({.from = forward.weights, .to = bench.output(rows, 71)});

  const Floats values_grad = bench.uniform(tokens, cols);
  bench.backend().attention_backward(
      {.forward = forward,
       .context_grad = bench.uniform(rows, cols),
       .query_grad = bench.uniform(rows, cols),
       .keys_grad = kIsAdditive ? bench.uniform(tokens, cols) : values_grad,
       .values_grad = values_grad,
       .score_vector_grads = kIsAdditive ? bench.output(rows, cols) : Floats{}});
}

void gemm(Workbench& bench, Size size) {
  const auto [rows, depth] = size;
  const Index width = depth == 1 ? 1 : depth * 2 / 3 + 1;
  const Floats a = bench.uniform(rows, depth);
  bench.backend().gemm({.a = a,
                        .weight = bench.weight(width, depth, false),
                        .bias = bench.uniform(1, width),
                        .out = bench.output(rows, width),
                        .applies_relu = rows % 2 == 1});
  bench.backend().gemm({.a = bench.uniform(rows, width),
                        .weight = bench.weight(width, depth, true),
                        .out = bench.uniform(rows, depth),
                        .accumulate = true});
}

void weight_gradient(Workbench& bench, Size size) {
  const auto [rows, in] = size;
  const Index out = in == 1 ? 1 : in * 2 / 3 + 1;
  const auto use = [&](Index count) {
    return WeightGradient::Use{bench.uniform(count, in), bench.uniform(count, out)};
  };
  std::vector uses = {use(rows), use(0), use(rows / 2)};
  while (rows > 1000 && uses.size() < 200) uses.push_back(use(1));
  bench.backend().weight_gradient({uses, bench.uniform(out, in), bench.uniform(1, out)});
  bench.backend().weight_gradient({std::span(uses).first(1), bench.uniform(out, in)});
}

void move_rows(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  const Floats from = bench.uniform(rows, cols);
  const Ids list = bench.ids(with_padding(bench.permutation(rows)));
  Backend& backend = bench.backend();
  backend.move_rows({.from = from, .to = bench.output(rows, cols)});
  backend.move_rows({.from = from, .from_rows = list, .to = bench.output(rows, cols)});
  backend.move_rows({from, list, bench.uniform(rows, cols), {}, /*accumulate=*/true});
  backend.move_rows({.from = from, .to = bench.output(rows, cols), .scale = 0.5});
  backend.move_rows({{from.data, rows, cols, 0}, {}, bench.uniform(rows, cols), {}, true, -2});
  backend.move_rows({from, {}, bench.uniform(rows, cols), list, /*accumulate=*/true});
}

void sum_groups(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  List starts = {0};
  while (starts.back() < rows)
    starts.push_back(std::min(starts.back() + bench.random().below(4), rows));
  const Index groups = std::ssize(starts) - 1;
  bench.backend().sum_groups({.from = bench.uniform(rows, cols),
                              .order = bench.ids(bench.permutation(rows)),
                              .starts = bench.ids(starts),
                              .to_rows = bench.ids(with_padding(bench.permutation(groups))),
                              .to = bench.uniform(groups, cols)});
}

void sum_rows(Workbench& bench, Size size) {
  bench.backend().sum_rows(
      {bench.uniform(size.rows, size.cols, 0, 1), bench.uniform(1, size.cols)});
}

void sum_squares(Workbench& bench, Size size) {
  bench.backend().sum_squares({bench.uniform(size.rows, size.cols), bench.uniform(1, 1)});
}

void blend(Workbench& bench, Size size) {
  bench.backend().blend(
      {bench.uniform(size.rows, size.cols), bench.uniform(size.rows, size.cols), 0.25});
}

void multiply(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  const Floats a = bench.uniform(rows, cols);
  bench.backend().multiply({a, bench.uniform(rows, cols), bench.output(rows, cols)});
  bench.backend().multiply({a, a, bench.uniform(rows, cols), /*accumulate=*/true});
}

void dropout(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  const Floats from = bench.uniform(rows, cols);
  const Ids keys = bench.random_ids(rows, -(1 << 30), 1 << 30);
  bench.backend().dropout({from, bench.output(rows, cols), keys, 5, 0.3});
  bench.backend().dropout({from, bench.uniform(rows, cols), keys, 6, 0.9, /*accumulate=*/true});
}

void activate(Workbench& bench, Size size) {
  using enum Activation::Function;
  const auto [rows, cols] = size;
  for (const Activation::Function function : {tanh, relu, gelu, silu, gelu_tanh}) {
    Activation args{function, bench.uniform(rows, cols, -6, 6), {}, bench.uniform(rows, cols)};
    args.output = args.works_in_place() ? args.input : bench.output(rows, cols);
    bench.backend().activate(args);
    bench.backend().activate_backward(args);
    const float far = args.works_in_place() ? kInfinity : 1e30F;
    const std::array extremes = {kNaN, kInfinity, -far, 200.F, -200.F, 1e30F, -1e6F, 0.F};
    bench.backend().activate({function, bench.tensor(1, 8, extremes), bench.output(1, 8)});
  }
}

void softmax_loss(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  for (const bool wants_gradient : {true, false}) {
    const float range = wants_gradient ? 4 : 300;
    const Floats logits = bench.uniform(rows, cols, -range, range);
    bench.backend().softmax_loss(
        {.logits = logits,
         .targets = bench.random_ids(rows, kNoRow, cols),
         .results = bench.output(rows, SoftmaxLoss::kColumns),
         .smoothing = 0.1,
         .wants_gradient = wants_gradient,
         .loss_scale = rows % 2 == 1 ? bench.uniform(1, 1, 2, 3) : Floats{},
         .shares = cols % 2 == 1 ? rising_distribution(bench, cols) : Floats{},
         .weight = 0.5});
    if (!wants_gradient) bench.ignore(logits);
  }
}

void twin_loss(Workbench& bench, Size size) {
  const auto [pairs, cols] = size;
  List targets;
  for (Index i = 0; i < pairs; ++i)
    targets.insert(targets.end(), 2, std::int32_t(bench.random().below(cols + 1)) - 1);
  bench.backend().twin_loss(
      {.loss = {.logits = bench.uniform(2 * pairs, cols, -4, 4),
                .targets = bench.ids(targets),
                .results = bench.output(2 * pairs, SoftmaxLoss::kColumns),
                .smoothing = 0.1,
                .wants_gradient = true,
                .loss_scale = pairs % 2 == 1 ? bench.uniform(1, 1, 2, 3) : Floats{},
                .shares = cols % 2 == 1 ? rising_distribution(bench, cols) : Floats{},
                .weight = 0.5},
       .consistency = 1.5,
       .divergences = bench.output(2 * pairs, SoftmaxLoss::kColumns)});
}

// The threshold is high, so that few entries lie within rounding of being kept.
void sampled_loss(Workbench& bench, Size size) {
  const auto [rows, words] = size;
  const Index cols = words < 1000 ? words + 6 : 3;
  const Floats logits = bench.uniform(rows, words, -4, 4);
  bench.backend().sampled_loss(
      {.loss = {.logits = logits,
                .targets = bench.random_ids(rows, kNoRow, words),
                .results = bench.output(rows, SoftmaxLoss::kColumns),
                .smoothing = 0.1,
                .wants_gradient = true,
                .loss_scale = rows % 2 == 1 ? bench.uniform(1, 1, 2, 3) : Floats{}},
       .keys = bench.random_ids(rows, -(1 << 30), 1 << 30),
       .threshold = 0.125,
       .input = bench.uniform(rows, cols),
       .weight = bench.uniform(words, cols),
       .input_grad = bench.uniform(rows, cols),
       .weight_grad = bench.uniform(words, cols),
       .bias_grad = bench.uniform(1, words)});
  bench.ignore(logits);
}

void top_k(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  for (const Index k : {1, 5, 12, 70}) {
    if (k == 70 && cols < 2 * k) continue;  // Long lists take another path.
    std::vector<float> values(rows * cols);
    for (float& value : values)
      value = float(bench.random().below(cols)) * 8 / float(cols);  // Ties.
    const Floats logits = bench.tensor(rows, cols, values);
    bench.backend().top_k({.logits = logits,
                           .banned = bench.random_ids(k == 1 ? 0 : 2, 0, cols),
                           .log_probs = bench.output(rows, k),
                           .ids = bench.ids(List(rows * k, 7), k),
                           .log_sum_exp = bench.output(rows, 1)});
    bench.ignore(logits);
  }
}

void update(Workbench& bench, Size size) {
  const auto [rows, cols] = size;
  List selected = bench.permutation(rows);
  selected.resize(rows / 3);
  std::ranges::sort(selected);
  const auto run = [&](UpdateRule rule, float squared_norm, bool is_sparse, bool is_lazy) {
    const optimizers::Traits& traits = optimizers::traits_of(rule);
    const float min_mean = rule == optimizers::kAdadelta ? 0 : -1;
    bench.backend().update(
        {.settings = {rule, 0.1, 0.5, 5, 0.9, 0.98, 1e-8, 1.5, 3, 0.2, is_lazy},
         .squared_norm = bench.tensor(1, 1, {&squared_norm, 1}),
         .loss_scale = squared_norm > 1 ? bench.uniform(1, 1, 1, 3) : Floats{},
         .values = bench.uniform(rows, cols),
         .gradient = bench.uniform(is_sparse ? std::ssize(selected) : rows, cols),
         .gradient_rows = is_sparse ? bench.ids(selected) : Ids{},
         .mean = traits.keeps_mean ? bench.uniform(rows, cols, min_mean) : Floats{},
         .variance = traits.keeps_variance ? bench.uniform(rows, cols, 0.1, 1) : Floats{}});
  };
  for (int rule = 0; rule < optimizers::kCount; ++rule) {
    run(UpdateRule(rule), 1, false, false);
    for (const bool is_lazy : {false, true}) run(UpdateRule(rule), 400, true, is_lazy);
  }
  for (const bool is_sparse : {false, true})
    for (const float squared_norm : {kNaN, kInfinity})
      run(optimizers::kAdam, squared_norm, is_sparse, false);
}

void adapt_loss_scale(Workbench& bench, Size /*size*/) {
  for (const float squared_norm : {1.F, kNaN})
    for (const float stable_updates : {0.F, 999.F})
      bench.backend().adapt_loss_scale({bench.tensor(1, 1, {&squared_norm, 1}),
                                        bench.tensor(1, 2, std::array{8.F, stable_updates})});
}

}  // namespace

std::vector<KernelCheck> general_checks() {
  return {
      {"gemm", gemm, {kLongBatch, {200, 530}}, true},
      {"weight_gradient", weight_gradient, {{1100, 70}, {9, 530}, {2800, 19}}, true},
      {"move_rows", move_rows, {kLongBatch}},
      {"sum_groups", sum_groups, {kLongBatch}},
      {"sum_rows", sum_rows, {kLongBatch}},
      {"sum_squares", sum_squares, {kLongBatch}},
      {"blend", blend, {kLongBatch}},
      {"multiply", multiply, {kLongBatch}},
      {"dropout", dropout, {kLongBatch}},
      {"activate", activate, {kLongBatch}},
      {"dot_attention", attention<false>, {{3, 1100}}},
      {"additive_attention", attention<true>, {{3, 1100}}},
      {"softmax_loss", softmax_loss, {{70'000, 2}, kLargeVocabulary}},
      {"twin_loss", twin_loss, {{2, 70'000}}},
      {"sampled_loss", sampled_loss, {{2, 70'000}}},
      {"top_k", top_k, {kLargeVocabulary}},
      {"update", update, {{70'000, 1}}},
      {"adapt_loss_scale", adapt_loss_scale},
  };
}

}  // namespace onmt::checks
