#include "onmt/train/fault_search.h"

#include <cmath>

#include "onmt/base/log.h"

namespace onmt {
namespace {

class FiniteCheck {
 public:
  explicit FiniteCheck(Backend& backend)
      : backend_(backend), memory_(Buffer::of_zeros(backend, 1)) {}

  // By the sum of squares, as the optimiser does it.
  void look_at(Floats tensor, std::string_view what, std::string_view name) {
    if (first_fault_) return;
    const Floats total{memory_.data<float>(), 1, 1};
    clear(backend_, total);
    backend_.sum_squares({tensor, total});
    if (!std::isfinite(download(backend_, total)[0]))
      first_fault_ = fmt::format("{} {}", what, name);
  }

  const std::optional<std::string>& first_fault() const { return first_fault_; }

 private:
  Backend& backend_;
  Buffer memory_;
  std::optional<std::string> first_fault_;
};

std::optional<std::string> first_fault_in(const Model& model, Context& ctx,
                                          std::span<const TokenPair> pairs) {
  FiniteCheck check(model.backend());
  ctx.reset(Context::Mode::training);
  ctx.observers.on_result = [&](std::string_view name, Floats result) {
    check.look_at(result, "the output of", name);
  };
  const Floats losses = model.loss(ctx, model.prepare(ctx, pairs));
  ctx.backward();
  ctx.observers.on_result = nullptr;

  check.look_at(losses, "the loss of", "the output layer");
  const auto& parameters = model.parameters().parameters();
  for (auto p = parameters.rbegin(); p != parameters.rend(); ++p)
    check.look_at(p->grad(), "the gradient of", p->name());
  for (const auto& segment : model.parameters().segments())
    clear(model.backend(), segment.gradient);
  return check.first_fault();
}

}  // namespace

std::optional<Fault> find_fault(const Model& model, Context& ctx, const Round& round,
                                Index part_tokens) {
  model.expect(pairs_of(round));
  for (const Batch& batch : round)
    for (const std::span<const TokenPair> part : split(batch, part_tokens))
      if (const auto place = first_fault_in(model, ctx, part))
        return Fault{*place, line_numbers(part)};
  return std::nullopt;
}

std::string verdict_on(const std::optional<Fault>& fault) {
  return fault ? fmt::format("{} is the first that is not finite, among corpus lines {}",
                             fault->place, fault->lines)
               : "everything is finite";
}

void replay_on_cpu(const Model& model, const TrainingTraits& traits, TrainStep& train_step,
                   const Round& round) {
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
  const auto on_device = find_fault(model, train_step.context(), round, limits.part_tokens);
  const auto on_cpu = find_fault(*copy, ctx, round, limits.part_tokens);
  log::info("On {}: {}", model.backend().description(), verdict_on(on_device));
  log::info("On the CPU, in fp32: {}", verdict_on(on_cpu));
  log::info("{}",
            on_cpu
                ? "The weights are at fault, not a kernel. Lower -learning_rate or -max_grad_norm."
            : on_device ? "The device or its precision is at fault. Try -precision fp32 without "
                          "-cuda_graphs and -persistent_rnn, and run onmt-doctor."
                        : "The fault did not recur. If the run used -cuda_graphs, try without; and "
                          "run onmt-doctor.");
}

}  // namespace onmt
