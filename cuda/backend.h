#pragma once

#include <string>

#include "cuda/matrix_multiplier.h"
#include "cuda/queue.h"
#include "cuda/uploader.h"
#include "onmt/tensor/backend.h"

namespace onmt::cuda {

// The back end of one GPU. All its kernels and copies go to one stream.
class CudaBackend : public Backend {
 public:
  CudaBackend(int device, std::string name, const ExecutionMode& mode);
  ~CudaBackend() override;

  std::string description() const override;

  Queue& queue() { return queue_; }

  Index free_bytes() const override;
  void* allocate(Index bytes) override;
  void release(void* memory, Index bytes) noexcept override;
  void clear(void* memory, Index bytes) override;
  void upload(void* memory, const void* host, Index bytes) override;
  void upload_padded(void* memory, const void* host, Index bytes) override;
  void download(void* host, const void* memory, Index bytes) override;
  std::unique_ptr<Recording> record(FunctionRef<void()> work) override;

  Index packed_bytes(const PackedWeight& weight) const override;
  Index scratch_bytes(const WeightGradient& args) const override;

  ONMT_KERNELS(ONMT_OVERRIDE_KERNEL)
  ONMT_GPU_KERNELS(ONMT_OVERRIDE_KERNEL)
  bool rnn_sequence(const RnnSequence& args) override;
  bool rnn_sequence_backward(const RnnSequence& args) override;

 private:
  bool is_fp16() const { return mode().precision == Precision::fp16; }
  void run_product(const Multiplication& m);

  std::string name_;
  Queue queue_;
  Uploader uploader_;
  MatrixMultiplier multiplier_;
};

// Times each kernel, and appends the totals to the file when it is destroyed.
std::unique_ptr<Backend> make_profiled_backend(const std::string& path, int device,
                                               std::string name, const ExecutionMode& mode);

// Runs a kernel that does nothing, to learn whether this build has code for the current device.
cudaError_t launch_probe(const Queue& queue);

// NCCL is loaded on the first call, so a single GPU needs none installed.
std::string new_nccl_id();
// Returns once all `size` workers have called it with that id.
std::unique_ptr<Reducer> make_nccl_reducer(Queue& queue, const std::string& id, int rank, int size);

}  // namespace onmt::cuda
