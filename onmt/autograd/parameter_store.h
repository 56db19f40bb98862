#pragma once

#include <deque>
#include <string>
#include <vector>

#include "onmt/autograd/parameter.h"

namespace onmt {

// All parameters of a model in one flat buffer, and their gradients in another, so that clipping
// and updating are single passes. Layers declare what they need; memory comes afterwards.
class ParameterStore {
 public:
  // A stretch of the flat buffers that one kernel updates: all dense parameters that learn, one
  // table, or one frozen parameter.
  struct Segment {
    Index offset;
    Index rows;
    Index cols;
    Floats gradient;
    Ids gradient_rows;
    Index frozen_cols;

    Floats learning(Floats rows) const { return rows.columns(frozen_cols, cols - frozen_cols); }

    Floats part_of(const Buffer& flat) const {
      return flat.bytes() > 0 ? Floats{flat.data<float>() + offset, rows, cols} : Floats{};
    }
  };

  explicit ParameterStore(Backend& backend) : backend_(backend) {}

  const Parameter& weight(std::string name, Index rows, Index cols);
  const Parameter& bias(std::string name, Index size);
  const Parameter& gain(std::string name, Index size);
  const Parameter& table(std::string name, Index rows, Index cols, Index frozen_cols = 0);

  // Before allocation: freezes the parameter of that name, or all whose names go on from it with a
  // dot, as "encoder" does for "encoder.0.self.input.weight". Returns how many it matched.
  Index freeze(std::string_view name);

  // All zeros. No parameter may be declared afterwards.
  void allocate();
  // Instead of allocate(), for inference on the host: the values stay in a file's mapping.
  struct Loan {
    const void* data = nullptr;
    DType type = DType::float32;
  };
  void borrow(std::shared_ptr<const void> owner, FunctionRef<Loan(const Parameter&)> loan_for);
  // Uniform in [-range, range]. With range 0: Glorot's range for each matrix, and zero biases.
  void initialize(double range, Index seed);
  // Each table starts with room for the gradient of `table_rows` rows.
  void allocate_gradients(Index table_rows);

  // To be called after writing to the values.
  void values_changed();
  void swap_values(Buffer& other);

  Backend& backend() const { return backend_; }
  const std::deque<Parameter>& parameters() const { return parameters_; }
  Index weight_count() const;

  const Buffer& values() const { return values_; }
  Buffer zeros_like_values() const { return Buffer::of_zeros(backend_, flat_size_); }
  // Shorter, since the frozen parameters come last.
  Buffer zeros_like_trained_values() const { return Buffer::of_zeros(backend_, trained_size_); }
  std::vector<Segment> segments() const;
  // From `first` up to `end`, as one row. Null stands for either end of the dense parameters.
  Floats dense_gradients(const Parameter* first, const Parameter* end) const;

 private:
  const Parameter& declare(std::string name, Index rows, Index cols, Parameter::Kind kind,
                           Index frozen_cols = 0);
  void bind_values();

  Backend& backend_;
  std::deque<Parameter> parameters_;
  // In floats. The flat buffer holds the dense parameters that learn, the tables that learn, and
  // then everything that is frozen.
  Index dense_size_ = 0;
  Index trained_size_ = 0;
  Index flat_size_ = 0;
  Buffer values_;
  Buffer gradients_;
  std::shared_ptr<const void> lender_;
};

}  // namespace onmt
