#pragma once

#include <algorithm>

#include "onmt/tensor/backend.h"

namespace onmt {

// Computes nothing and holds no memory, but counts what a real back end would be asked for. A dry
// run on it finds a step's peak memory.
class CountingBackend final : public Backend {
 public:
  explicit CountingBackend(const Backend& real)
      : Backend(real.mode(), real.traits()), real_(real) {}

  Index held_bytes() const { return held_; }
  // The largest scratch memory that any one kernel call would allocate.
  Index peak_scratch_bytes() const { return scratch_; }

  std::string description() const override { return "a dry run"; }
  Index free_bytes() const override { return real_.free_bytes(); }

  // The address is never dereferenced, but must not be null.
  void* allocate(Index bytes) override {
    held_ += bytes;
    return reinterpret_cast<void*>(kAlignment);  // NOLINT(performance-no-int-to-ptr)
  }
  void release(void*, Index bytes) noexcept override { held_ -= bytes; }
  void clear(void*, Index) override {}
  void upload(void*, const void*, Index) override {}
  void download(void* host, const void*, Index bytes) override {
    std::fill_n(static_cast<char*>(host), bytes, 0);
  }

  Index packed_bytes(const PackedWeight& weight) const override {
    return real_.packed_bytes(weight);
  }

#define ONMT_COUNTED_KERNEL(name, Args) \
  void name(const Args& args) override { count_scratch(args); }
  ONMT_KERNELS(ONMT_COUNTED_KERNEL)
  ONMT_GPU_KERNELS(ONMT_COUNTED_KERNEL)
#undef ONMT_COUNTED_KERNEL
  bool rnn_sequence(const RnnSequence&) override { return true; }
  bool rnn_sequence_backward(const RnnSequence&) override { return true; }

 private:
  void count_scratch(const WeightGradient& args) {
    scratch_ = std::max(scratch_, real_.scratch_bytes(args));
  }
  void count_scratch(const SampledLoss& args) {
    scratch_ = std::max(scratch_, real_.sampling_scratch_bytes(args));
  }
  template <class Args>
  void count_scratch(const Args& /*args*/) {}

  const Backend& real_;
  Index held_ = 0;
  Index scratch_ = 0;
};

}  // namespace onmt
