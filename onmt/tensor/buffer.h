// Owning a back end's memory, and moving matrices in and out of it.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "onmt/base/error.h"
#include "onmt/tensor/backend.h"

namespace onmt {

class Buffer {
 public:
  Buffer() = default;
  Buffer(Backend& backend, Index bytes)
      : backend_(&backend), data_(bytes > 0 ? backend.allocate(bytes) : nullptr), bytes_(bytes) {}
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(backend_, other.backend_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) backend_->release(data_, bytes_);
  }

  static Buffer of_zeros(Backend& backend, Index floats) {
    Buffer buffer(backend, floats * Index(sizeof(float)));
    backend.clear(buffer.data_, buffer.bytes_);
    return buffer;
  }

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }
  Index bytes() const { return bytes_; }

 private:
  Backend* backend_ = nullptr;
  void* data_ = nullptr;
  Index bytes_ = 0;
};

template <class T>
Index contiguous_bytes(Matrix<T> matrix) {
  require(matrix.stride == matrix.cols || matrix.rows <= 1, "the matrix has gaps");
  return matrix.size() * Index(sizeof(T));
}

template <class T>
void upload(Backend& backend, Matrix<T> to, std::span<const std::type_identity_t<T>> values) {
  require(to.size() == std::ssize(values), "{} values for {} places", values.size(), to.size());
  backend.upload(to.data, values.data(), contiguous_bytes(to));
}

template <class T>
std::vector<T> download(Backend& backend, Matrix<T> from) {
  std::vector<T> values(from.size());
  backend.download(values.data(), from.data, contiguous_bytes(from));
  return values;
}

inline std::vector<float> download(Backend& backend, Tensor from) {
  return download(backend, from.floats());
}

// A matrix downloaded to host memory. The copy of an absent matrix is absent.
template <class T>
class HostCopy : public Matrix<T> {
 public:
  HostCopy(Backend& backend, Matrix<T> from) {
    if (!from) return;
    values_ = download(backend, from);
    static_cast<Matrix<T>&>(*this) = {values_.data(), from.rows, from.cols};
  }
  HostCopy(const HostCopy&) = delete;
  HostCopy& operator=(const HostCopy&) = delete;

 private:
  std::vector<T> values_;
};

HostCopy(Backend&, Tensor) -> HostCopy<float>;

inline void clear(Backend& backend, Floats tensor) {
  backend.clear(tensor.data, contiguous_bytes(tensor));
}

}  // namespace onmt
