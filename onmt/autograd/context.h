#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string_view>

#include "onmt/autograd/tape.h"
#include "onmt/autograd/var.h"
#include "onmt/tensor/arena.h"

namespace onmt {

// What an op needs: a back end, arena memory, and in training a tape. Everything that is allocated
// from a Context lasts until reset().
class Context {
 public:
  enum class Mode { inference, training };

  Context(Backend& backend, Mode mode)
      : backend_(backend), mode_(mode), values_(backend), gradients_(backend) {}

  Backend& backend() const { return backend_; }
  bool is_training() const { return mode_ == Mode::training; }

  Var make(Index rows, Index cols) { return {scratch(rows, cols), make_gradient(rows, cols)}; }
  // Rows of padding have no writer, so only with those is the gradient zeroed.
  Var make_bf16(Index rows, Index cols) {
    if (!is_training()) return {bf16_scratch(rows, cols)};
    Arena& arena = backend_.mode().wants_padding() ? gradients_ : values_;
    return {bf16_scratch(rows, cols),
            {arena.make<std::uint16_t>(rows, cols).data, rows, cols, DType::bfloat16}};
  }
  // In backward, for an op that is about to write to a gradient.
  bool must_accumulate(const Tensor& grad) {
    return grad.type == DType::float32 || !written_.insert(grad.data).second;
  }

  // The gradient is zeroed when backward starts. In inference it is absent.
  Floats make_gradient(Index rows, Index cols) {
    return is_training() ? gradients_.make(rows, cols) : Floats{};
  }

  // Where a kernel adds a small parameter's gradient. A frozen parameter's is thrown away.
  Floats gradient_of(const Parameter& p) {
    return p.is_frozen() ? make_gradient(p.rows(), p.cols()) : p.grad();
  }
  // A Var whose gradient shares the value's memory. Only one op may read the value.
  Var make_overwritten(Index rows, Index cols) {
    const Floats value = scratch(rows, cols);
    return {value, is_training() ? value : Floats{}};
  }

  template <class T = float>
  Matrix<T> scratch(Index rows, Index cols) {
    return values_.make<T>(rows, cols);
  }

  Tensor bf16_scratch(Index rows, Index cols) {
    return {scratch<std::uint16_t>(rows, cols).data, rows, cols, DType::bfloat16};
  }

  Ids upload(std::span<const std::int32_t> values, Index cols = 1) {
    const Ids ids = scratch<std::int32_t>(std::ssize(values) / cols, cols);
    backend_.upload_padded(ids.data, values.data(), contiguous_bytes(ids));
    return ids;
  }

  Floats upload_row(std::span<const float> values) {
    const Floats row = scratch(1, std::ssize(values));
    backend_.upload_padded(row.data, values.data(), contiguous_bytes(row));
    return row;
  }

  // Records a step of the backward pass, a function of the Backend. In inference this does nothing.
  template <class Step>
  void on_backward(Step step) {
    if (is_training()) tape_.push(std::move(step));
  }

  // Runs a loss that computes its value and gradient together. In training, backward() runs it.
  template <class Step>
  void run_loss(Step step) {
    if (is_training()) return tape_.push(std::move(step));
    step(backend_);
  }

  void defer_gradient(const Parameter& weight, const Parameter* bias, WeightGradient::Use use) {
    if (is_training()) tape_.defer_gradient(weight, bias, use);
  }

  // In backward: adds partial sums to a parameter's gradient, later and together with others.
  void defer_sum(const SumRows& sum);

  // Starts a gradient bucket at `first`. Once backward has passed this point, the gradients of
  // `first` and of the dense parameters declared after it are final, so their all-reduce can start.
  void start_gradient_bucket(const Parameter& first) {
    on_backward([this, &first](Backend&) {
      finish_sums();
      if (observers.on_final) observers.on_final(first);
    });
  }

  // Ops pass their results to the observer, which can look for values that are not finite.
  void observe(std::string_view name, Floats result) const {
    if (observers.on_result) observers.on_result(name, result);
  }

  struct Observers {
    std::function<void(const Parameter& first)> on_final;
    std::function<void(std::string_view name, Floats result)> on_result;
  } observers;

  // Optional, [1, 1]: the factor of every loss's gradient, for training in fp16.
  Floats loss_scale;

  // A nested context for temporary results. Each call resets the nested context.
  Context& inner();

  struct Footprint {
    Index values = 0;
    Index gradients = 0;
    Index inner_values = 0;
    Index inner_gradients = 0;

    Index total() const { return values + gradients + inner_values + inner_gradients; }
    void grow_to(const Footprint& other);
  };
  // The memory in use now, and the most that inner() has ever used.
  Footprint footprint() const;
  void reserve(const Footprint& footprint);

  // Adds the gradient of the losses that were recorded to the parameters' gradients.
  void backward() {
    gradients_.clear();
    tape_.backward(backend_);
    finish_sums();
  }

  void reset(Mode mode) {
    mode_ = mode;
    reset();
  }

  void reset() {
    tape_.clear();
    written_.clear();
    deferred_sums_.clear();
    values_.reset();
    gradients_.reset();
  }

 private:
  void finish_sums();

  Backend& backend_;
  Mode mode_;
  Arena values_;
  Arena gradients_;
  Tape tape_;
  std::set<const void*> written_;  // The bf16 gradients that backward has begun.
  std::vector<SumRows> deferred_sums_;
  std::unique_ptr<Context> inner_;
  Footprint peak_;
};

}  // namespace onmt
