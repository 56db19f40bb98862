#pragma once

#include <cstdint>
#include <span>

#include "onmt/autograd/tape.h"
#include "onmt/autograd/var.h"
#include "onmt/tensor/arena.h"

namespace onmt {

// What an op needs: a back end, memory, and in training a tape. All that is made here lasts until
// reset().
class Context {
 public:
  enum class Mode { inference, training };

  Context(Backend& backend, Mode mode)
      : backend_(backend), mode_(mode), values_(backend), gradients_(backend) {}

  Backend& backend() const { return backend_; }
  bool is_training() const { return mode_ == Mode::training; }

  Var make(Index rows, Index cols) {
    return {scratch(rows, cols), is_training() ? gradients_.make(rows, cols) : Tensor{}};
  }

  // For a Var with one reader, whose backward writes the gradient over the value.
  Var make_overwritten(Index rows, Index cols) {
    const Tensor value = scratch(rows, cols);
    return {value, is_training() ? value : Tensor{}};
  }

  template <class T = float>
  Matrix<T> scratch(Index rows, Index cols) {
    return values_.make<T>(rows, cols);
  }

  Ids upload(std::span<const std::int32_t> values, Index cols = 1) {
    const Ids ids = scratch<std::int32_t>(std::ssize(values) / cols, cols);
    onmt::upload(backend_, ids, values);
    return ids;
  }

  // `step` takes the back end. It is dropped in inference.
  template <class Step>
  void on_backward(Step step) {
    if (is_training()) tape_.push(std::move(step));
  }

  void defer_gradient(const Parameter& weight, const Parameter* bias, WeightGradient::Use use) {
    if (is_training()) tape_.defer_gradient(weight, bias, use);
  }

  // Adds the gradient of the losses that were recorded to the parameters' gradients.
  void backward() {
    gradients_.clear();
    tape_.rewind(backend_);
  }

  void reset(Mode mode) {
    mode_ = mode;
    reset();
  }

  void reset() {
    tape_.clear();
    values_.reset();
    gradients_.reset();
  }

 private:
  Backend& backend_;
  Mode mode_;
  Arena values_;
  Arena gradients_;
  Tape tape_;
};

}  // namespace onmt
