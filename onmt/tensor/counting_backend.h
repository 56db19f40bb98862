#pragma once

#include <algorithm>

#include "onmt/tensor/backend.h"

namespace onmt {

// Computes nothing and holds no memory, but counts what a real back end would be asked for. A dry
// run on it finds a step's peak.
class CountingBackend final : public Backend {
 public:
  explicit CountingBackend(const Backend& real) : Backend(real.mode()), real_(real) {}

  Index held_bytes() const { return held_; }
  // The most that one call would need for itself.
  Index peak_scratch_bytes() const { return scratch_; }

  std::string description() const override { return "a dry run"; }
  Index free_bytes() const override { return real_.free_bytes(); }

  // The address is never read. It only has to be one.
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
  Index scratch_bytes(const WeightGradient& args) const override {
    return real_.scratch_bytes(args);
  }
  void weight_gradient(const WeightGradient& args) override {
    scratch_ = std::max(scratch_, scratch_bytes(args));
  }

  // The CPU lists the entries that stay, by token and by word.
  void sampled_loss(const SampledLoss& args) override {
    const double entries = std::min(double(args.weight.rows), 2.0 / args.threshold);
    if (!mode().is_asynchronous)
      scratch_ = std::max(scratch_, Index(entries) * args.input.rows * 16);
  }

  void pack(const PackedWeight&) override {}
  void gemm(const Gemm&) override {}
  void move_rows(const MoveRows&) override {}
  void sum_groups(const SumGroups&) override {}
  void sum_rows(const SumRows&) override {}
  void sum_squares(const SumSquares&) override {}
  void blend(const Blend&) override {}
  void dropout(const Dropout&) override {}
  void activate(const Activation&) override {}
  void activate_backward(const Activation&) override {}
  void rnn_cell(const RnnCell&) override {}
  void rnn_cell_backward(const RnnCell&) override {}
  bool rnn_sequence(const RnnSequence&) override { return true; }
  bool rnn_sequence_backward(const RnnSequence&) override { return true; }
  void layer_norm(const LayerNorm&) override {}
  void layer_norm_backward(const LayerNorm&) override {}
  void rotate(const Rotation&) override {}
  void head_attention(const MultiHeadAttention&) override {}
  void head_attention_backward(const MultiHeadAttention&) override {}
  void crf_loss(const CrfLoss&) override {}
  void attention(const Attention&) override {}
  void attention_backward(const AttentionBackward&) override {}
  void softmax_loss(const SoftmaxLoss&) override {}
  void top_k(const TopK&) override {}
  void update(const Update&) override {}
  void adapt_loss_scale(const AdaptLossScale&) override {}

 private:
  const Backend& real_;
  Index held_ = 0;
  Index scratch_ = 0;
};

}  // namespace onmt
