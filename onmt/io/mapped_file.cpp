#include "onmt/io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/index.h"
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
  // A page fault may have mapped a whole block of this size around the byte that was read.
  constexpr Index kBlock = 2 << 20;
  const Index offset = part.data() - bytes_.data();
  const Index first = offset / kBlock * kBlock;
  const Index end =
      std::min<Index>(std::ssize(bytes_), round_up(offset + std::ssize(part), kBlock));
  madvise(const_cast<std::byte*>(bytes_.data() + first), end - first, MADV_DONTNEED);
}

// Uses the path, since a descriptor for each of hundreds of files would exceed the process's limit.
std::optional<struct stat> Mapping::changed_status() const {
  struct stat now{};
  const bool is_same_file = stat(absolute_path_.c_str(), &now) == 0 &&
                            now.st_dev == opened_.st_dev && now.st_ino == opened_.st_ino;
  const bool is_changed = now.st_size != opened_.st_size || modification_time(now) != modified_;
  return is_same_file && is_changed ? std::optional(now) : std::nullopt;
}

void Mapping::check_unchanged() const {
  const std::optional<struct stat> now = changed_status();
  if (!now) return;
  if (now->st_size != opened_.st_size || !is_intact || !is_intact(*this))
    throw Error("{}", change_message_);
  modified_ = modification_time(*now);
}

MappedFile::MappedFile(const std::string& path) : mapping_(std::make_shared<Mapping>(path)) {
  FileGuard::add_input(path);
  FileGuard::add_mapping(mapping_);
}

}  // namespace onmt
