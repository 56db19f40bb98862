#include "onmt/ops/softmax_loss.h"

#include <algorithm>

namespace onmt {
namespace {

// Few enough rows to bound the memory, and enough that the weights are not read for too little.
Index default_chunk_rows(Index vocabulary) {
  constexpr Index kLogitsAtOnce = 4 << 20;
  return std::max<Index>(kLogitsAtOnce / vocabulary, 384);
}

}  // namespace

Tensor softmax_loss(Context& ctx, Var x, const Parameter& weight, const Parameter& bias,
                    Ids targets, const LossOptions& options) {
  require(x.cols() == weight.cols() && x.rows() == targets.rows, "{} cannot score [{}, {}]",
          weight.name(), x.rows(), x.cols());
  const Index limit =
      options.chunk_rows > 0 ? options.chunk_rows : default_chunk_rows(weight.rows());
  const Index chunks = ceil_div(x.rows(), limit);
  const Tensor results = ctx.scratch(x.rows(), SoftmaxLoss::kColumns);
  const Tensor buffer =
      ctx.scratch(std::min(limit, x.rows()), round_up(weight.rows(), 16)).columns(0, weight.rows());

  const auto run = [=, &weight, &bias, learns = ctx.is_training()](Backend& backend) {
    for (Index chunk = 0; chunk < chunks; ++chunk) {
      const Index first = x.rows() * chunk / chunks;
      const Index rows = x.rows() * (chunk + 1) / chunks - first;
      const Var input = x.slice(first, rows);
      const Tensor logits = buffer.slice(0, rows);

      backend.gemm({input.value, weight.packed(backend), bias.value(), logits});
      backend.softmax_loss({.logits = logits,
                            .targets = targets.slice(first, rows),
                            .results = results.slice(first, rows),
                            .smoothing = options.label_smoothing,
                            .wants_gradient = learns,
                            .loss_scale = options.loss_scale});
      if (!learns) continue;

      backend.gemm({.a = logits,
                    .weight = weight.packed_for_backward(backend),
                    .out = input.grad,
                    .accumulate = true});
      const WeightGradient::Use use{.input = input.value, .output_grad = logits};
      backend.weight_gradient({{&use, 1}, weight.grad(), bias.grad()});
    }
  };
  if (ctx.is_training())
    ctx.on_backward(run);
  else
    run(ctx.backend());
  return results;
}

}  // namespace onmt
