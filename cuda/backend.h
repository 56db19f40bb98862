#pragma once

#include <string>

#include "cuda/matrix_multiplier.h"
#include "cuda/queue.h"
#include "cuda/uploader.h"
#include "onmt/tensor/backend.h"

namespace onmt::cuda {

// Everything goes to one stream.
class CudaBackend final : public Backend {
 public:
  CudaBackend(int device, std::string name, const ExecutionMode& mode);
  ~CudaBackend() override;

  std::string description() const override;

  const Queue& queue() const { return queue_; }

  Index free_bytes() const override;
  void* allocate(Index bytes) override;
  void release(void* memory, Index bytes) noexcept override;
  void clear(void* memory, Index bytes) override;
  void upload(void* memory, const void* host, Index bytes) override;
  void download(void* host, const void* memory, Index bytes) override;
  std::unique_ptr<Recording> record(FunctionRef<void()> work) override;

  Index packed_bytes(const PackedWeight& weight) const override;
  void pack(const PackedWeight& weight) override;
  void gemm(const Gemm& args) override;
  Index scratch_bytes(const WeightGradient& args) const override;
  void weight_gradient(const WeightGradient& args) override;

  void move_rows(const MoveRows& args) override;
  void sum_groups(const SumGroups& args) override;
  void sum_rows(const SumRows& args) override;
  void sum_squares(const SumSquares& args) override;
  void blend(const Blend& args) override;
  void dropout(const Dropout& args) override;
  void activate(const Activation& args) override;
  void activate_backward(const Activation& args) override;

  void rnn_cell(const RnnCell& args) override;
  void rnn_cell_backward(const RnnCell& args) override;
  bool rnn_sequence(const RnnSequence& args) override;
  bool rnn_sequence_backward(const RnnSequence& args) override;
  void attention(const Attention& args) override;
  void attention_backward(const AttentionBackward& args) override;

  void layer_norm(const LayerNorm& args) override;
  void layer_norm_backward(const LayerNorm& args) override;
  void rotate(const Rotation& args) override;
  void head_attention(const MultiHeadAttention& args) override;
  void head_attention_backward(const MultiHeadAttention& args) override;

  void crf_loss(const CrfLoss& args) override;
  void softmax_loss(const SoftmaxLoss& args) override;
  void sampled_loss(const SampledLoss& args) override;
  void top_k(const TopK& args) override;
  void update(const Update& args) override;
  void adapt_loss_scale(const AdaptLossScale& args) override;

 private:
  std::string name_;
  Queue queue_;
  Uploader uploader_;
  MatrixMultiplier multiplier_;
};

// Runs a kernel that does nothing, to learn whether this build has code for the current device.
cudaError_t launch_probe(const Queue& queue);

}  // namespace onmt::cuda
