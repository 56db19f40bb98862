#pragma once

#include <deque>
#include <string>
#include <vector>

#include "onmt/autograd/parameter.h"

namespace onmt {

// All parameters of a model in one flat buffer, and their gradients in another, so that clipping
// and updating are single passes. Layers declare their parameters before any memory is allocated.
// "Dense" parameters are all those that are not tables.
class ParameterStore {
 public:
  // A range of the flat buffers that one kernel updates: all trained dense parameters, one table,
  // or one frozen parameter.
  struct Segment {
    Index offset;
    Index rows;
    Index cols;
    Floats gradient;
    Ids gradient_rows;
    Index frozen_cols;
    bool is_table = false;

    // The columns that are not frozen.
    Floats learning(Floats rows) const { return rows.columns(frozen_cols, cols - frozen_cols); }

    Floats part_of(const Buffer& flat) const {
      return flat.bytes() > 0 ? Floats{flat.data<float>() + offset, rows, cols} : Floats{};
    }
  };

  explicit ParameterStore(Backend& backend) : backend_(backend) {}
  ParameterStore(const ParameterStore&) = delete;
  ParameterStore& operator=(const ParameterStore&) = delete;

  const Parameter& weight(const std::string& name, Index rows, Index cols) {
    return declare(name, rows, cols, Parameter::Kind::weight);
  }
  const Parameter& bias(const std::string& name, Index size) {
    return declare(name, 1, size, Parameter::Kind::bias);
  }
  const Parameter& gain(const std::string& name, Index size) {
    return declare(name, 1, size, Parameter::Kind::gain);
  }
  const Parameter& table(const std::string& name, Index rows, Index cols, Index frozen_cols = 0) {
    return declare(name, rows, cols, Parameter::Kind::table, frozen_cols);
  }
  const Parameter& adapter(const std::string& name, Index rows, Index cols) {
    return declare(name, rows, cols, Parameter::Kind::adapter);
  }

  // Before allocation: freezes the parameter `name`, or the group whose names start with `name` and
  // a dot, such as "encoder". Returns the number of parameters matched.
  Index freeze(std::string_view name);
  // Before allocation: freezes an embedding table or an output layer, except for the rows from
  // `first_row` on. Those are `scale` times a parameter of their own, so each update moves them
  // `scale` times as far. `scale` is a power of two, so that no bit is lost between the two.
  void train_last_rows(const Parameter& matrix, Index first_row, float scale);
  // In a buffer that is laid out like the values, copies such rows from their matrix to their own
  // parameter, as after loading, or back.
  void read_new_rows(const Buffer& flat) const;
  void write_new_rows(const Buffer& flat) const;

  // Allocates the values as zeros. No parameter may be declared afterwards.
  void allocate();
  // borrow() replaces allocate() for inference on the host. The values stay in memory that `owner`
  // keeps alive, such as a mapped file.
  struct BorrowedValues {
    const void* data = nullptr;
    DType type = DType::float32;
  };
  void borrow(std::shared_ptr<const void> owner,
              FunctionRef<BorrowedValues(const Parameter&)> values_of);
  // Allocates, and draws from [-range, range]. Range 0 means Glorot's range and zero biases.
  void initialize(double range, Index seed);
  void draw(const Parameter& p, double range, Index seed) const;
  // Each table starts with room for the gradient of `table_rows` rows.
  void allocate_gradients(Index table_rows);

  // Repacks the weights. Call this after writing to the values.
  void values_changed();
  // The same after an update, which leaves the frozen weights as they are.
  void trained_values_changed();
  void swap_values(Buffer& other);

  Backend& backend() const { return backend_; }
  const std::deque<Parameter>& parameters() const { return parameters_; }
  Index weight_count() const;

  const Buffer& values() const { return values_; }
  Buffer zeros_like_values() const { return Buffer::of_zeros(backend_, flat_size_); }
  // Like zeros_like_values(), without the frozen parameters at the end.
  Buffer zeros_like_trained_values() const { return Buffer::of_zeros(backend_, trained_size_); }
  std::vector<Segment> segments() const;
  // The gradients from `first` up to `end`, as one row. Null means the buffer's start or end.
  Floats dense_gradients(const Parameter* first, const Parameter* end) const;

 private:
  friend class Parameter;

  // Brings that range of the bf16 copy up to date, if there is a copy.
  void round_values(Index first, Index count) const;
  const Parameter& declare(const std::string& name, Index rows, Index cols, Parameter::Kind kind,
                           Index frozen_cols = 0);

  Backend& backend_;
  std::deque<Parameter> parameters_;
  // In floats. The flat buffer holds the dense parameters that learn, the tables that learn, and
  // then everything that is frozen.
  Index dense_size_ = 0;
  Index trained_size_ = 0;
  Index flat_size_ = 0;
  Buffer values_;
  mutable Buffer bf16_values_;
  Buffer gradients_;
  std::shared_ptr<const void> owner_;
};

}  // namespace onmt
