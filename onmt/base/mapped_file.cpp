#include "onmt/base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/file_error.h"

namespace onmt {

MappedFile::MappedFile(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0)
    throw FileError("Cannot open '{}': {}. Check the path.", path, system_reason());
  if (!S_ISREG(status.st_mode))
    throw InputError("'{}' is {}. Name a file on disk.", path,
                     S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
  size_ = status.st_size;
  if (size_ == 0) return;

  void* address = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw Error("Cannot map '{}': {}.", path, system_reason());
  data_ = {static_cast<const std::byte*>(address),
           [address, size = size_](const std::byte*) { munmap(address, size); }};
}

void MappedFile::release(std::span<const std::byte> part) const {
  if (part.empty()) return;
  // Reading one byte may have brought in so much around it.
  constexpr std::size_t kBlock = 2 << 20;
  const auto offset = std::size_t(part.data() - data_.get());
  const std::size_t first = offset / kBlock * kBlock;
  const std::size_t end = std::min(size_, (offset + part.size() + kBlock - 1) / kBlock * kBlock);
  madvise(const_cast<std::byte*>(data_.get() + first), end - first, MADV_DONTNEED);
}

}  // namespace onmt
