#include "onmt/io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/file_error.h"
#include "onmt/base/log.h"
#include "onmt/io/file_guard.h"

namespace onmt {
namespace {

std::int64_t modification_time(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

}  // namespace

Mapping::Mapping(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open() || fstat(file.get(), &opened_) != 0)
    throw FileError("Cannot open '{}': {}. Check the path.", path, system_reason());
  if (!S_ISREG(opened_.st_mode))
    throw InputError("'{}' is {}. Name a file on disk.", path,
                     S_ISDIR(opened_.st_mode) ? "a folder" : "a pipe or a device");
  std::error_code ignored;
  absolute_path_ = std::filesystem::canonical(path, ignored);
  modified_ = modification_time(opened_);
  change_message_ = fmt::format(
      "'{}' was overwritten while it was in use. Nothing that was saved is affected. Start again; "
      "and to replace a file that is in use, rename the new one over it with mv.",
      log::printable(path));
  if (opened_.st_size == 0) return;

  void* address = mmap(nullptr, opened_.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw Error("Cannot map '{}': {}.", path, system_reason());
  bytes_ = {static_cast<const std::byte*>(address), std::size_t(opened_.st_size)};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

void Mapping::release(std::span<const std::byte> part) const {
  if (part.empty()) return;
  // Reading one byte may have brought in so much around it.
  constexpr std::size_t kBlock = 2 << 20;
  const auto offset = std::size_t(part.data() - bytes_.data());
  const std::size_t first = offset / kBlock * kBlock;
  const std::size_t end =
      std::min(bytes_.size(), (offset + part.size() + kBlock - 1) / kBlock * kBlock);
  madvise(const_cast<std::byte*>(bytes_.data() + first), end - first, MADV_DONTNEED);
}

// By path, because a descriptor for each of hundreds of files would pass the process's limit.
bool Mapping::read_status(struct stat& status) const {
  return stat(absolute_path_.c_str(), &status) == 0 && status.st_dev == opened_.st_dev &&
         status.st_ino == opened_.st_ino;
}

bool Mapping::was_touched() const {
  struct stat now{};
  return read_status(now) &&
         (now.st_size != opened_.st_size || modification_time(now) != modified_);
}

void Mapping::check_unchanged() const {
  struct stat now{};
  if (!was_touched() || !read_status(now)) return;
  if (now.st_size != opened_.st_size || !is_intact || !is_intact(*this))
    throw Error("{}", change_message_);
  modified_ = modification_time(now);
}

MappedFile::MappedFile(const std::string& path) : mapping_(std::make_shared<Mapping>(path)) {
  FileGuard::add_input(path);
  FileGuard::add_mapping(mapping_);
}

}  // namespace onmt
