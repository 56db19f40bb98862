#include "onmt/device/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "onmt/base/log.h"
#include "onmt/cpu/backend.h"
#include "onmt/device/gpu.h"

namespace onmt {
namespace {

constexpr const char* kNeedsGpu = "a GPU (-gpuid 1)";

ExecutionMode gpu_mode(const DeviceOptions& options) {
  if (is_integer(options.precision))
    throw InputError("-precision {} is for the CPU. On a GPU, use tf32, bf16 or fp16.",
                     name_of(options.precision));
  if (options.fp16 &&
      (options.precision == Precision::tf32 || options.precision == Precision::bf16))
    throw InputError("-fp16 contradicts -precision {}. Keep one of them.",
                     name_of(options.precision));
  using enum DeviceOptions::Use;
  // A recurrent model's step is bound by launches. A Transformer's is not, and padding would slow
  // it.
  ExecutionMode mode{.precision = options.fp16                    ? Precision::fp16
                                  : options.chooses_gpu_precision ? Precision::automatic
                                                                  : options.precision,
                     .uses_graphs = options.cuda_graphs == yes ||
                                    (options.cuda_graphs == automatic && options.trains_rnn),
                     .uses_persistent_kernels = options.persistent_rnn,
                     .uses_epilogues = true,
                     .uses_bf16_layers = true,
                     .uses_fused_rnn = options.trains_rnn,
                     .uses_split_top_k = options.searches};
  for (const std::string& name : options.skip_paths)
    if (name != "none") mode.*fast_path_named(name).is_on = false;
  return mode;
}

// A GPU that cannot be used is reported when it is opened.
bool all_have_precision(const std::vector<Index>& gpuids, Precision precision) try {
  const std::vector<CudaModule::Gpu> gpus = list_gpus().gpus;
  return std::ranges::all_of(gpuids, [&](Index id) {
    return id < 1 || id > std::ssize(gpus) || has_precision(gpus[id - 1], precision);
  });
} catch (const GpuUnavailable&) {
  return true;
}

[[noreturn]] void give_up(const GpuUnavailable& problem) {
  log::write(log::Level::error, problem.what());
  log::write(log::Level::error, problem.remedy());
  constexpr const char* kLastResort = "To use the CPU, leave out -gpuid, or add -fallback_to_cpu.";
  if (problem.is_wrong_option()) throw InputError("{}", kLastResort);
  throw Error("{}", kLastResort);
}

}  // namespace

const FastPath& fast_path_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const FastPath& path : kFastPaths)
    if (names.emplace_back(path.name) == name) return path;
  throw InputError("'{}' is no fast path. Name one of: {}.", name, fmt::join(names, ", "));
}

Choices<Precision> precision_choices() {
  Choices<Precision> choices;
  for (int i = 0; i <= int(Precision::automatic); ++i)
    choices.emplace_back(name_of(Precision(i)), Precision(i));
  return choices;
}

void DeviceOptions::describe(OptionSet& v) {
  const auto on_gpu = [this] { return wants_gpu(); };
  v.group("Device");
  v("gpuid", gpuid, "The GPUs to use, counting from 1; 0 is the CPU.", at_least(-1));
  v("threads", threads, "CPU threads; 0 uses all the cores that the process may use.",
    between(0, 4096));
  v("fallback_to_cpu", fallback_to_cpu, "If the GPU cannot be used, say why and use the CPU.");
  v("precision", precision,
    "What matrix products take. A CPU has int16, int16_int8 (with gradients in int8) and bf16, and "
    "a GPU tf32, bf16 and fp16. auto is the fastest on the device, and the default for translation "
    "on a GPU too.",
    precision_choices())
      .needs(kNeedsGpu, [this] {
        return wants_gpu() || (precision != Precision::tf32 && precision != Precision::fp16);
      });
  v("fp16", fp16, "The same as -precision fp16.").needs(kNeedsGpu, on_gpu);
  v("persistent_rnn", persistent_rnn,
    "Run each recurrent layer of an encoder or a language model as one kernel, in batches of up to "
    "32 sentences.")
      .needs(kNeedsGpu, on_gpu);
  v("skip_paths", skip_paths, "Fast paths of the GPU to turn off, such as bf16_layers; or none.")
      .needs(kNeedsGpu, on_gpu);
}

void DeviceOptions::describe_graphs(OptionSet& v) {
  v.group("Device");
  v("cuda_graphs", cuda_graphs,
    "Record a training step of each shape once, and replay it. auto does so for recurrent models.",
    Choices<Use>{{"auto", Use::automatic}, {"yes", Use::yes}, {"no", Use::no}})
      .as_switch("yes", "no")
      .needs(kNeedsGpu, [this] { return wants_gpu() || cuda_graphs == Use::no; });
}

std::vector<std::unique_ptr<Backend>> open_devices(const DeviceOptions& options,
                                                   Index needed_bytes) {
  const std::vector<Index>& ids = options.gpuid;
  for (const Index id : ids)
    if (ids.size() > 1 && (id <= 0 || std::ranges::count(ids, id) > 1))
      throw InputError("-gpuid {}: a list names each GPU once, counting from 1.",
                       fmt::join(ids, " "));

  const bool is_automatic = options.precision == Precision::automatic;
  std::vector<std::unique_ptr<Backend>> backends;
  try {
    if (options.wants_gpu()) {
      for (const Index id : ids)
        backends.push_back(
            open_gpu(id, gpu_mode(options), needed_bytes, /*checks_fast_paths=*/true));
      if (options.threads > 0) log::info("-threads is not used on a GPU");
      return backends;
    }
  } catch (const GpuUnavailable& problem) {
    if (!options.fallback_to_cpu) give_up(problem);
    log::warning("{}", problem.what());
    log::warning("{}", problem.remedy());
    log::warning("Using the CPU instead, {}in {}, as -fallback_to_cpu asks.",
                 ids.size() > 1 ? "as one worker and " : "",
                 is_automatic ? "the precision that suits it" : "fp32");
  }
  backends.clear();
  const bool keeps_precision = is_automatic || !options.wants_gpu();
  backends.push_back(
      open_cpu(options.threads, keeps_precision ? options.precision : Precision::fp32));
  return backends;
}

bool DeviceOptions::can_use(Precision wanted) const {
  if (wants_gpu()) return !is_integer(wanted) && all_have_precision(gpuid, wanted);
  const cpu::KernelTable& kernels = cpu::kernels_for(cpu::default_instruction_set());
  return wanted == Precision::fp32 || (is_integer(wanted) && kernels.int16) ||
         (wanted == Precision::bf16 && (kernels.amx || kernels.bf16));
}

std::unique_ptr<Backend> open_cpu(Index threads, Precision precision) {
  if (const char* path = std::getenv("ONMT_PROFILE"); path != nullptr && *path != '\0')
    return cpu::make_profiled_backend(path, threads, precision);
  return std::make_unique<cpu::CpuBackend>(threads, cpu::default_instruction_set(), precision);
}

}  // namespace onmt
