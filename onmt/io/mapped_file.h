#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace onmt {

// A read-only memory mapping of a whole file. Renaming another file over it is harmless, but
// writing into it, as `cp` does, changes the bytes under their reader.
class Mapping {
 public:
  explicit Mapping(const std::string& path);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<const std::byte> bytes() const { return bytes_; }
  // Takes pages out of this process's resident memory. They stay readable.
  void release(std::span<const std::byte> part) const;

  // Whether the file's size or time has changed.
  bool was_touched() const { return changed_status().has_value(); }
  // Throws Error if the file was touched, unless `is_intact` finds the same contents.
  void check_unchanged() const;
  const std::string& change_message() const { return change_message_; }

  std::function<bool(const Mapping&)> is_intact;  // Optional. Set it before sharing the mapping.

 private:
  // Nothing if the size and time are unchanged, or if the path no longer leads to this file.
  std::optional<struct stat> changed_status() const;

  std::string absolute_path_;
  std::string change_message_;
  struct stat opened_{};
  mutable std::atomic<std::int64_t> modified_ = 0;  // In nanoseconds.
  std::span<const std::byte> bytes_;
};

// Copies share the mapping. The thread's FileGuard checks the file for changes.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);

  std::span<const std::byte> bytes() const { return mapping_->bytes(); }
  void release(std::span<const std::byte> part) const { mapping_->release(part); }
  Mapping& mapping() const { return *mapping_; }

 private:
  std::shared_ptr<Mapping> mapping_;
};

}  // namespace onmt
