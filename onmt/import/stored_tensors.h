// Another toolkit's tensors, under that toolkit's names. Each is taken once, and none may be left
// over. A leftover reveals a layer that onmt lacks, even if no option mentions the layer.
#pragma once

#include <memory>
#include <string_view>

#include "onmt/base/error.h"
#include "onmt/import/weight.h"

namespace onmt {

struct StoredTensor {
  std::string type;  // As safetensors names it.
  std::vector<Index> shape;
  std::vector<Index> strides;     // In elements.
  std::string_view bytes;         // From its first element on.
  std::function<void()> release;  // Keeps the file mapped. A call takes its pages out of memory.
};

class StoredTensors {
 public:
  static constexpr Index kAny = -1;

  // `path` is for error messages.
  explicit StoredTensors(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  void add(const std::string& name, StoredTensor tensor) { tensors_[name] = std::move(tensor); }
  void add_safetensors(const std::string& path);

  std::vector<std::string> names() const;
  // Moves a tensor from `other` to this set, where it replaces any of the name `to`.
  void move_from(StoredTensors& other, const std::string& from, const std::string& to);
  // take() will return `change` of the tensor.
  void change_on_take(const std::string& name, std::function<Weight(const Weight&)> change) {
    changes_[name] = std::move(change);
  }

  bool has(const std::string& name) const { return tensors_.contains(name); }
  // A tensor counts as a matrix whose columns are the last dimension.
  Index rows(const std::string& name) const;
  Index cols(const std::string& name) const;

  // Removes a tensor and returns it in fp32. Refuses another shape. Reading a value that is not
  // finite throws.
  Weight take(const std::string& name, Index rows, Index cols);
  // Returns the bias as a row, or zeros if the layer has no bias.
  Weight take_bias(const std::string& name, Index size);
  void discard(const std::string& name) { tensors_.erase(name); }
  void refuse_leftovers() const;

 private:
  const StoredTensor& find(const std::string& name) const;

  std::string path_;
  std::map<std::string, StoredTensor> tensors_;
  std::map<std::string, std::function<Weight(const Weight&)>> changes_;
};

// `what` names the option or the tensor.
InputError unrepresentable(std::string_view path, std::string_view what);

}  // namespace onmt
