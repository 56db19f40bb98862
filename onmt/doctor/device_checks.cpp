// The checks that onmt-doctor runs on each device.
#include <algorithm>
#include "onmt/checks/fast_paths.h"
#include "onmt/checks/gradient_check.h"
#include "onmt/checks/kernel_checks.h"
#include "onmt/checks/tiny_model.h"
#include "onmt/cpu/backend.h"
#include "onmt/device/gpu.h"
#include "onmt/device/verdicts.h"
#include "onmt/doctor/doctor.h"

namespace onmt {
namespace {

using Fault = std::optional<std::string>;

class DeviceChecks {
 public:
  DeviceChecks(Backend& backend, bool is_thorough, ResultSink report)
      : backend_(backend), is_thorough_(is_thorough), report_(report) {}

  // An exception counts as a failed check, and the other checks still run.
  void run(const std::string& name, FunctionRef<Fault()> check) const {
    CheckResult result{backend_.description(), name};
    try {
      result.fault = check();
    } catch (const std::runtime_error& error) {
      result.fault = error.what();
    }
    report_(result);
  }

  // Lower precisions change only the products.
  void kernels(Backend& reference) const {
    const bool is_exact = backend_.mode().precision == Precision::fp32;
    for (const checks::KernelCheck& check : checks::kernel_checks())
      if (is_exact || check.is_product)
        run(check.name, [&] {
          return checks::compare(check, backend_, reference, is_thorough_ && is_exact,
                                 checks::tolerance_for(backend_));
        });
  }

  void gradients() const {
    check_gradients_of<TranslationModel>("gradients",
                                         "{layers: 1, encoder_type: brnn, dropout: 0.2}");
    check_gradients_of<LanguageModel>("transformer_gradients",
                                      "{layers: 1, decoder_type: transformer, activation: gelu}");
    check_gradients_of<Tagger>("tagger_gradients",
                               "{layers: 1, rnn_type: GRU, loglikelihood: sentence}");
  }

  void persistent_kernels() const {
    for (const auto& [cell, name] : {std::pair{CellType::lstm, "lstm"},
                                     {CellType::gru, "gru"},
                                     {CellType::relu, "relu"},
                                     {CellType::tanh, "tanh"}})
      for (const Index units : {1, 7, 45, 129, 256, 500, 1024})
        if ((is_thorough_ || units < 100) && checks::fits_persistent_rnn(backend_, cell, units))
          run(fmt::format("{}_of_{}_units", name, units),
              [&, cell = cell] { return checks::check_persistent_rnn(backend_, cell, units); });
  }

 private:
  template <class Kind>
  void check_gradients_of(const std::string& name, const std::string& options) const {
    run(name, [&] {
      checks::Tiny<Kind> model(backend_, options);
      return checks::check_gradients(
          model.parameters(), [&](Context& ctx) { return model.batch_loss(ctx); },
          is_thorough_ ? 6 : 1);
    });
  }

  Backend& backend_;
  bool is_thorough_;
  ResultSink report_;
};

// Checks each fast path at the GPU's default precision. It must run before this process uses the
// GPU.
std::vector<CheckResult> renew_verdicts(Index gpuid) {
  const std::vector<CudaModule::Gpu> gpus = list_gpus().gpus;
  if (gpuid > std::ssize(gpus)) return {};
  ExecutionMode mode{Precision::automatic};
  for (const FastPath& path : kFastPaths) mode.*path.is_on = true;
  mode = mode_on(gpus[gpuid - 1], mode);
  forget_verdicts(gpuid);
  std::vector<CheckResult> results;
  for (const FastPath& path : kFastPaths)
    if (mode.*path.is_on)
      results.push_back({fmt::format("GPU {}, fast paths", gpuid), path.name,
                         verdict_on(path, gpuid, mode.precision)});
  return results;
}

}  // namespace

void check_cpu(bool is_thorough, ResultSink report) {
  cpu::CpuBackend portable(1, cpu::instruction_sets().back());
  for (const std::string& instruction_set : cpu::instruction_sets()) {
    cpu::CpuBackend backend(0, instruction_set);
    const DeviceChecks suite(backend, is_thorough, report);
    if (instruction_set != cpu::instruction_sets().back()) suite.kernels(portable);
    suite.gradients();
  }
}

void check_gpu(Index gpuid, bool is_thorough, ResultSink report) {
  const std::vector<CheckResult> verdicts = renew_verdicts(gpuid);
  cpu::CpuBackend reference(0);
  const std::unique_ptr<Backend> gpu = open_gpu(gpuid, {}, 0);
  const DeviceChecks suite(*gpu, is_thorough, report);
  suite.kernels(reference);
  suite.gradients();

  for (const Precision precision : {Precision::tf32, Precision::bf16, Precision::fp16}) {
    if (!has_precision(list_gpus().gpus[gpuid - 1], precision)) continue;
    const std::unique_ptr<Backend> narrow = open_gpu(gpuid, {precision}, 0);
    DeviceChecks(*narrow, is_thorough, report).kernels(reference);
  }

  for (const CheckResult& verdict : verdicts) report(verdict);
  if (std::ranges::any_of(verdicts,
                          [](const CheckResult& verdict) { return verdict.fault.has_value(); }))
    return;
  const std::unique_ptr<Backend> persistent =
      open_gpu(gpuid, {.uses_graphs = true, .uses_persistent_kernels = true}, 0);
  const DeviceChecks more(*persistent, is_thorough, report);
  more.persistent_kernels();
  more.run("replay", [&] { return checks::check_graphs(*persistent); });
}

std::optional<std::string> compare_paths(const FastPath& path, Index gpuid, Precision precision) {
  // A path is checked together with those before it that have passed, since that is how it runs.
  ExecutionMode mode{precision};
  const std::vector<CudaModule::Gpu> gpus = list_gpus().gpus;
  if (gpuid <= std::ssize(gpus)) mode = mode_on(gpus[gpuid - 1], mode);
  for (const FastPath* earlier = kFastPaths;
       gpuid <= std::ssize(gpus) && earlier->is_on != path.is_on; ++earlier)
    mode.*earlier->is_on = has_passed(*earlier, gpuid, mode.precision);
  const std::unique_ptr<Backend> plain = open_gpu(gpuid, mode, 0);
  mode.*path.is_on = true;
  const std::unique_ptr<Backend> fast = open_gpu(gpuid, mode, 0);
  if (!(fast->mode().*path.is_on))
    throw InputError("{} does not run in {}. Give another -precision.", path.name,
                     name_of(precision));
  return checks::check_fast_path(path, *fast, *plain);
}

}  // namespace onmt
