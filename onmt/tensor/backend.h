// All that a device must provide: memory and kernels. Shapes, control flow and gradients stay
// above it. Calls take effect in order, but may return early; only download() waits.
#pragma once

#include <memory>
#include <string>

#include "onmt/base/function_ref.h"
#include "onmt/tensor/crf.h"
#include "onmt/tensor/recurrent.h"
#include "onmt/tensor/transformer.h"

namespace onmt {

// Of the operands of matrix products. Everything else is fp32. int16 is the CPU's, and the other
// short ones are a GPU's. `automatic` is only a wish: a back end runs in one of the others.
enum class Precision { fp32, tf32, bf16, fp16, int16, automatic };

inline const char* name_of(Precision precision) {
  constexpr const char* kNames[] = {"fp32", "tf32", "bf16", "fp16", "int16", "auto"};
  return kNames[int(precision)];
}

struct ExecutionMode {
  bool is_asynchronous = false;  // Waiting for a result leaves the device idle.
  Precision precision = Precision::fp32;
  bool uses_graphs = false;
  bool uses_persistent_kernels = false;

  bool wants_padding() const { return uses_graphs || uses_persistent_kernels; }
};

// Calls to a back end, with their arguments, to be made again.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

class Backend {
 public:
  static constexpr Index kAlignment = 256;

  explicit Backend(const ExecutionMode& mode = {}) : mode_(mode) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // For the log: "CPU (avx512, 2 threads)".
  virtual std::string description() const = 0;

  const ExecutionMode& mode() const { return mode_; }
  void set_fast_paths(bool uses_graphs, bool uses_persistent_kernels) {
    mode_.uses_graphs = uses_graphs;
    mode_.uses_persistent_kernels = uses_persistent_kernels;
  }

  // Only if the mode uses graphs. The calls of `work` are noted, not run. It may not allocate,
  // upload or download.
  virtual std::unique_ptr<Recording> record(FunctionRef<void()> /*work*/) { return nullptr; }

  virtual Index free_bytes() const = 0;
  // The contents are unspecified.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* memory, Index bytes) noexcept = 0;
  virtual void clear(void* memory, Index bytes) = 0;
  // `host` may be reused as soon as these return.
  virtual void upload(void* memory, const void* host, Index bytes) = 0;
  virtual void download(void* host, const void* memory, Index bytes) = 0;

  // 0 if the weight is used as it is.
  virtual Index packed_bytes(const PackedWeight& weight) const = 0;
  virtual void pack(const PackedWeight& weight) = 0;
  virtual void gemm(const Gemm& args) = 0;
  // What weight_gradient() takes for itself, which is the most that any kernel does.
  virtual Index scratch_bytes(const WeightGradient& args) const = 0;
  virtual void weight_gradient(const WeightGradient& args) = 0;

  virtual void move_rows(const MoveRows& args) = 0;
  virtual void sum_groups(const SumGroups& args) = 0;
  virtual void sum_rows(const SumRows& args) = 0;
  virtual void sum_squares(const SumSquares& args) = 0;
  virtual void blend(const Blend& args) = 0;
  virtual void dropout(const Dropout& args) = 0;
  virtual void activate(const Activation& args) = 0;
  virtual void activate_backward(const Activation& args) = 0;

  virtual void rnn_cell(const RnnCell& args) = 0;
  virtual void rnn_cell_backward(const RnnCell& args) = 0;
  // False, with nothing done, if the caller should go step by step.
  virtual bool rnn_sequence(const RnnSequence& /*args*/) { return false; }
  virtual bool rnn_sequence_backward(const RnnSequence& /*args*/) { return false; }
  virtual void attention(const Attention& args) = 0;
  virtual void attention_backward(const AttentionBackward& args) = 0;

  virtual void layer_norm(const LayerNorm& args) = 0;
  virtual void layer_norm_backward(const LayerNorm& args) = 0;
  virtual void rotate(const Rotation& args) = 0;
  virtual void head_attention(const MultiHeadAttention& args) = 0;
  virtual void head_attention_backward(const MultiHeadAttention& args) = 0;

  virtual void crf_loss(const CrfLoss& args) = 0;
  virtual void softmax_loss(const SoftmaxLoss& args) = 0;
  virtual void sampled_loss(const SampledLoss& args) = 0;
  virtual void top_k(const TopK& args) = 0;
  // The same, of a product's result, which is never held: `out` and `logits` are only shapes.
  // False, with nothing done, if the caller should do one after the other.
  virtual bool top_k_of_product(const Gemm& /*product*/, const TopK& /*args*/) { return false; }
  virtual void update(const Update& args) = 0;
  virtual void adapt_loss_scale(const AdaptLossScale& args) = 0;

 private:
  ExecutionMode mode_;
};

}  // namespace onmt
