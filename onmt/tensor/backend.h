// All that a device must provide: memory and kernels. Shapes, control flow and gradients stay
// above it. Calls take effect in order, but may return early; only download() waits.
#pragma once

#include <string>

#include "onmt/tensor/kernels.h"

namespace onmt {

class Backend {
 public:
  static constexpr Index kAlignment = 256;

  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // For the log: "CPU (avx512, 2 threads)".
  virtual std::string description() const = 0;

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
  virtual void weight_gradient(const WeightGradient& args) = 0;

  virtual void move_rows(const MoveRows& args) = 0;
  virtual void sum_groups(const SumGroups& args) = 0;
  virtual void sum_rows(const SumRows& args) = 0;
  virtual void sum_squares(const SumSquares& args) = 0;
  virtual void blend(const Blend& args) = 0;
  virtual void dropout(const Dropout& args) = 0;
  virtual void tanh(const Tanh& args) = 0;
  virtual void tanh_backward(const Tanh& args) = 0;

  virtual void lstm_cell(const LstmCell& args) = 0;
  virtual void lstm_cell_backward(const LstmCellBackward& args) = 0;
  virtual void attention(const Attention& args) = 0;
  virtual void attention_backward(const AttentionBackward& args) = 0;

  virtual void softmax_loss(const SoftmaxLoss& args) = 0;
  virtual void top_k(const TopK& args) = 0;
  virtual void update(const Update& args) = 0;
};

}  // namespace onmt
