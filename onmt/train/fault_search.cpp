#include "onmt/train/fault_search.h"

#include <cmath>

#include "onmt/base/log.h"

namespace onmt {
namespace {

std::optional<std::string> first_fault_in(const Model& model, Context& ctx,
                                          std::span<const TokenPair> pairs) {
  Backend& backend = model.backend();
  const Buffer memory = Buffer::of_zeros(backend, 1);
  const Floats total{memory.data<float>(), 1, 1};
  std::optional<std::string> first_fault;
  // Tests the sum of squares, as the optimiser does.
  const auto check = [&](Floats tensor, std::string_view what, std::string_view name) {
    if (first_fault) return;
    clear(backend, total);
    backend.sum_squares({tensor, total});
    if (!std::isfinite(download(backend, total)[0])) first_fault = fmt::format("{} {}", what, name);
  };

  ctx.reset(Context::Mode::training);
  ctx.observers.on_result = [&](std::string_view name, Floats result) {
    check(result, "the output of", name);
  };
  const Floats losses = model.loss(ctx, model.prepare(ctx, pairs));
  ctx.backward();
  ctx.observers.on_result = nullptr;

  check(losses, "the loss of", "the output layer");
  const auto& parameters = model.parameters().parameters();
  for (auto p = parameters.rbegin(); p != parameters.rend(); ++p)
    check(p->grad(), "the gradient of", p->name());
  for (const auto& segment : model.parameters().segments()) clear(backend, segment.gradient);
  return first_fault;
}

}  // namespace

std::optional<std::string> find_fault(const Model& model, Context& ctx, const GlobalBatch& batches,
                                      Index part_tokens) {
  model.select_embedding_rows(pairs_of(batches));
  for (const Batch& batch : batches)
    for (const std::span<const TokenPair> part : split(batch, part_tokens))
      if (const auto place = first_fault_in(model, ctx, part))
        return fmt::format("{} is the first that is not finite, among corpus lines {}", *place,
                           line_numbers(part));
  return std::nullopt;
}

void replay_on_cpu(const Model& model, const TrainingTraits& traits, TrainStep& train_step,
                   const GlobalBatch& batches) {
  const StepLimits& limits = train_step.limits();
  const std::unique_ptr<Backend> cpu = open_cpu(0);
  const auto copy =
      declare_model(*cpu, model.architecture(), model.source_codec(), model.target_codec(), traits);
  ParameterStore& store = copy->parameters();
  store.allocate();
  store.allocate_gradients(limits.table_rows);
  model.backend().download(store.values().data(), model.parameters().values().data(),
                           store.values().bytes());

  Context ctx(*cpu, Context::Mode::training);
  const auto on_device = find_fault(model, train_step.context(), batches, limits.part_tokens);
  const auto on_cpu = find_fault(*copy, ctx, batches, limits.part_tokens);
  log::info("On {}: {}", model.backend().description(), on_device.value_or(kNoFault));
  log::info("On the CPU, in fp32: {}", on_cpu.value_or(kNoFault));
  log::info("{}",
            on_cpu
                ? "The weights are at fault, not a kernel. Lower -learning_rate or -max_grad_norm."
            : on_device ? "The device or its precision is at fault. Try -precision fp32 without "
                          "-persistent_rnn and with -cuda_graphs no, and run onmt-doctor."
                        : "The fault did not recur. On a GPU, try -cuda_graphs no; and "
                          "run onmt-doctor.");
}

}  // namespace onmt
