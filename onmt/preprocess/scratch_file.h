#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "onmt/base/index.h"

namespace onmt {

// An unlinked temporary file, which is written and then read back. It is created beside the output,
// because /tmp is often small or in memory.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& output_prefix);

  template <class T>
  void write(std::span<const T> values) {
    write_bytes(std::as_bytes(values));
  }
  // In bytes.
  Index size() const { return size_; }

  // Ends the writing, and goes to the start.
  void rewind();
  // Returns the number of bytes read, which is less than asked only at the end of the file.
  std::size_t read(std::span<std::byte> bytes);

 private:
  void write_bytes(std::span<const std::byte> bytes);
  void check(bool succeeded) const;

  std::string output_prefix_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Index size_ = 0;
};

}  // namespace onmt
