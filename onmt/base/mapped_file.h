#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace onmt {

// A whole file, read-only, in the address space. Copies share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);

  std::span<const std::byte> bytes() const { return {data_.get(), size_}; }

  // Takes pages out of this process's resident memory. They stay readable.
  void release(std::span<const std::byte> part) const;

 private:
  std::shared_ptr<const std::byte> data_;
  std::size_t size_ = 0;
};

}  // namespace onmt
