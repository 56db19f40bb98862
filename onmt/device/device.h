// The one place that names concrete back ends.
#pragma once

#include <memory>
#include <vector>

#include "onmt/base/options.h"
#include "onmt/tensor/backend.h"

namespace onmt {

struct DeviceOptions {
  std::vector<Index> gpuid = {0};
  bool fallback_to_cpu = false;
  Index threads = 0;
  Precision precision = Precision::fp32;
  bool fp16 = false;
  enum class Use { automatic, yes, no } cuda_graphs = Use::automatic;
  bool persistent_rnn = false;
  std::vector<std::string> skip_paths;

  // These are no options. A program says what it will run, so that only those paths are checked.
  bool trains_rnn = false;
  bool searches = false;
  bool chooses_gpu_precision = false;  // On a GPU, `precision` counts as automatic.

  bool wants_gpu() const { return gpuid[0] > 0; }

  // Whether the kind of device that these options choose has that precision.
  bool can_use(Precision wanted) const;

  // Leaves out -cuda_graphs, which only training has.
  void describe(OptionSet& v);
  void describe_graphs(OptionSet& v);
};

Choices<Precision> precision_choices();
// Throws InputError for an unknown name.
const FastPath& fast_path_named(std::string_view name);

// One back end for each GPU named, or the CPU's. A GPU must have `needed_bytes` free. If one cannot
// be used, the log says why, and the result is an error or, if the options ask for that, the CPU.
std::vector<std::unique_ptr<Backend>> open_devices(const DeviceOptions& options,
                                                   Index needed_bytes);

std::unique_ptr<Backend> open_cpu(Index threads, Precision precision = Precision::fp32);

}  // namespace onmt
