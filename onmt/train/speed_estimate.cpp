#include "onmt/train/speed_estimate.h"

#include <algorithm>
#include <cmath>

#include "onmt/base/machine.h"
#include "onmt/base/stopwatch.h"
#include "onmt/cpu/backend.h"
#include "onmt/cpu/instruction_set.h"
#include "onmt/device/gpu.h"
#include "onmt/parallel/launcher.h"

namespace onmt {
namespace {

constexpr double kGpuOperations = 5e12;
constexpr double kUsualCoreOperations = 5e10;
constexpr double kShareOfProductSpeed = 0.9;  // A training step's speed, relative to GEMM's.
constexpr double kThreadScaling = 0.8;        // Speed grows with the threads to this power.

bool can_use_gpu(const DeviceOptions& device) try {
  return device.wants_gpu() && (!device.fallback_to_cpu || !list_gpus().gpus.empty());
} catch (const GpuUnavailable&) {
  return false;
}

double measure_core(Precision precision) {
  constexpr Index kSize = 256;
  constexpr int kTrials = 5;
  cpu::CpuBackend backend(1, cpu::default_instruction_set(),
                          precision == Precision::fp32 ? precision : Precision::automatic);
  ParameterStore store(backend);
  const Parameter& weight = store.weight("weight", kSize, kSize);
  store.allocate();
  const Buffer memory = Buffer::of_zeros(backend, 2 * kSize * kSize);
  const Floats both{memory.data<float>(), 2 * kSize, kSize};
  const Gemm product{
      .a = both.slice(0, kSize), .weight = weight.packed(backend), .out = both.slice(kSize, kSize)};

  double fastest = INFINITY;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Stopwatch stopwatch;
    backend.gemm(product);
    fastest = std::min(fastest, stopwatch.seconds());
  }
  return kShareOfProductSpeed * 2 * kSize * kSize * kSize / fastest;
}

}  // namespace

CorpusSize::CorpusSize(const Corpora& data) : pairs(data.train_size()) {
  const std::vector<TokenPair> sample = data.sample(5000);
  const double share = double(pairs) / double(sample.size());
  for (const TokenPair& pair : sample) {
    source_tokens += share * double(pair.source.size());
    target_tokens += share * double(pair.target.size() + 1);
    longer_side_tokens += share * double(std::max(pair.source.size(), pair.target.size()));
    longest_target = std::max(longest_target, std::ssize(pair.target));
  }
}

double CorpusSize::updates_per_epoch(const Recipe& recipe, Index workers) const {
  const BatchOptions& batching = recipe.loader.batching;
  const double batches =
      std::max(double(pairs) / double(batching.max_batch_size),
               batching.max_tokens > 0 ? longer_side_tokens / double(batching.max_tokens) : 0);
  return std::ceil(batches / double(recipe.accum_count * workers));
}

Hardware::Hardware(const DeviceOptions& device) : is_gpu(can_use_gpu(device)) {
  const Index ranks = launched_ranks();
  workers = ranks > 1 ? ranks : is_gpu ? std::ssize(device.gpuid) : 1;
  if (is_gpu) {
    operations_per_second = double(workers) * kGpuOperations;
    return;
  }
  // All ranks must choose the same recipe, so they use only the options and measure nothing.
  const Index threads = device.threads > 0 ? device.threads : ranks > 1 ? 1 : usable_cores();
  operations_per_second = double(workers) * std::pow(double(threads), kThreadScaling) *
                          (ranks > 1 ? kUsualCoreOperations : measure_core(device.precision));
}

double seconds_per_epoch(const TrainOptions& options, const BySide<Codec>& codecs,
                         const CorpusSize& size, const Hardware& hardware) {
  // A weight costs two operations a token forward, and four backward.
  constexpr double kForward = 2, kBoth = 6;
  const TrainingTraits& traits = options.recipe.traits;
  const Architecture& a = options.architecture;
  cpu::CpuBackend host(1);
  const auto model = declare_model(host, a, codecs[kSource], codecs[kTarget]);

  double operations = 0;
  for (const Parameter& p : model->parameters().parameters())
    if (!p.name().ends_with("embedding") && !p.name().starts_with("generator."))
      operations += kBoth * double(p.rows() * p.cols()) *
                    (p.name().starts_with("encoder.") ? size.source_tokens : size.target_tokens);
  const Index words = codecs[kTarget].vocabulary().size();
  const Index scored = traits.sample_vocab > 0 ? std::min(words, traits.sample_vocab) : words;
  operations += (traits.sampled_gradient > 0 ? kForward + 1 : kBoth) * double(scored * a.rnn_size) *
                size.target_tokens;
  return operations / hardware.operations_per_second;
}

}  // namespace onmt
