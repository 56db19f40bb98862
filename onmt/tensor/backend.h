// All that a device must provide: memory and kernels. Shapes, control flow and gradients stay
// above it. Calls take effect in order, but may return early; only download() waits.
#pragma once

#include <memory>
#include <string>

#include "onmt/base/function_ref.h"
#include "onmt/tensor/kernel_list.h"

namespace onmt {

// The number type of the operands of matrix products. int16 is for the CPU, and so is int16_int8,
// which takes the gradients' products in int8. tf32 and fp16 are for GPUs, and bf16 is for both. On
// a GPU, bf16 means tf32 for whatever is not kept in bf16. A back end resolves `automatic` to one
// of the others.
enum class Precision { fp32, tf32, bf16, fp16, int16, int16_int8, automatic };

inline bool is_integer(Precision p) { return p == Precision::int16 || p == Precision::int16_int8; }

inline const char* name_of(Precision precision) {
  constexpr const char* kNames[] = {"fp32", "tf32", "bf16", "fp16", "int16", "int16_int8", "auto"};
  return kNames[int(precision)];
}

// What code above a back end may ask about its device. The defaults describe a CPU.
struct DeviceTraits {
  bool shares_host_memory = true;  // Kernels can read host memory, such as a mapped file.
  bool is_asynchronous = false;    // Waiting for a result leaves the device idle.
  bool has_cheap_launches = true;  // An extra kernel that saves some arithmetic pays off.
  bool has_int8 = true;
};

// How the device computes. Each bool is one of a GPU's fast paths; docs/gpu.md describes them.
struct ExecutionMode {
  Precision precision = Precision::fp32;
  bool uses_graphs = false;
  bool uses_persistent_kernels = false;
  bool uses_epilogues = false;
  bool uses_bf16_layers = false;
  bool uses_fused_rnn = false;
  bool uses_split_top_k = false;

  bool wants_padding() const { return uses_graphs || uses_persistent_kernels; }
};

struct FastPath {
  const char* name;
  bool ExecutionMode::* is_on;
};

inline constexpr FastPath kFastPaths[] = {
    {"epilogues", &ExecutionMode::uses_epilogues},
    {"bf16_layers", &ExecutionMode::uses_bf16_layers},
    {"fused_rnn", &ExecutionMode::uses_fused_rnn},
    {"split_top_k", &ExecutionMode::uses_split_top_k},
    {"cuda_graphs", &ExecutionMode::uses_graphs},
    {"persistent_rnn", &ExecutionMode::uses_persistent_kernels}};

// The names of those that are on, each after a space.
inline std::string fast_paths_of(const ExecutionMode& mode) {
  std::string names;
  for (const FastPath& path : kFastPaths)
    if (mode.*path.is_on) names.append(" ").append(path.name);
  return names;
}

// Recorded calls to a back end, with their arguments: a CUDA graph.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

class Backend {
 public:
  static constexpr Index kAlignment = 256;

  explicit Backend(const ExecutionMode& mode = {}, const DeviceTraits& traits = {})
      : mode_(mode), traits_(traits) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // For the log: "CPU (avx512, 2 threads)".
  virtual std::string description() const = 0;

  const DeviceTraits& traits() const { return traits_; }
  const ExecutionMode& mode() const { return mode_; }
  void set_persistent_kernels(bool is_on) { mode_.uses_persistent_kernels = is_on; }

  // Records the calls of `work` without running them, if the mode uses graphs. `work` may not
  // allocate, upload or download.
  virtual std::unique_ptr<Recording> record(FunctionRef<void()> /*work*/) { return nullptr; }

  virtual Index free_bytes() const = 0;
  // The new memory is uninitialised.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* memory, Index bytes) noexcept = 0;
  virtual void clear(void* memory, Index bytes) = 0;
  // `host` may be reused as soon as the call returns.
  virtual void upload(void* memory, const void* host, Index bytes) = 0;
  // The same, for memory that ends in unused bytes up to a multiple of kAlignment, as an arena's
  // does. Such uploads to consecutive places can travel as one.
  virtual void upload_padded(void* memory, const void* host, Index bytes) {
    upload(memory, host, bytes);
  }
  virtual void download(void* host, const void* memory, Index bytes) = 0;

  // The size of a weight's packed form, or 0 if the weight is used as it is.
  virtual Index packed_bytes(const PackedWeight& weight) const = 0;
  // The scratch memory that these two kernels allocate. No other kernel takes more.
  virtual Index scratch_bytes(const WeightGradient& /*args*/) const { return 0; }
  virtual Index sampling_scratch_bytes(const SampledLoss& /*args*/) const { return 0; }

#define ONMT_PURE_KERNEL(name, Args) virtual void name(const Args& args) = 0;
  ONMT_KERNELS(ONMT_PURE_KERNEL)
#undef ONMT_PURE_KERNEL
#define ONMT_ABSENT_KERNEL(name, Args) \
  virtual void name(const Args&) { throw std::logic_error("Internal error: no kernel " #name); }
  ONMT_GPU_KERNELS(ONMT_ABSENT_KERNEL)
#undef ONMT_ABSENT_KERNEL

  // Optional fused kernels. If one returns false it has done nothing, and the caller runs the
  // kernels that it stands for: rnn_cell for each step, or gemm and then top_k.
  virtual bool rnn_sequence(const RnnSequence& /*args*/) { return false; }
  virtual bool rnn_sequence_backward(const RnnSequence& /*args*/) { return false; }
  // The logits are never stored, so product.out and args.logits give only shapes.
  virtual bool top_k_of_product(const Gemm& /*product*/, const TopK& /*args*/) { return false; }

 private:
  ExecutionMode mode_;
  DeviceTraits traits_;
};

// An in-place all-reduce: sums tensors in a back end's memory over all workers.
class Reducer {
 public:
  virtual ~Reducer() = default;

  // The sum starts after all earlier calls to the back end. The tensor must be contiguous.
  virtual void start_sum(Floats tensor) = 0;
  // Later calls to the back end see the sums.
  virtual void finish_sums() = 0;
};

}  // namespace onmt
