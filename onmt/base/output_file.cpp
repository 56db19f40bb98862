#include "onmt/base/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <filesystem>

#include "onmt/base/error.h"
#include "onmt/base/file_error.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferSize = 1 << 16;

std::string folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string temporary_beside(const std::string& path) {
  static std::atomic<int> count;
  return fmt::format("{}/.{}.{}-{}.tmp", folder_of(path),
                     fs::path(path).filename().string().substr(0, 200), getpid(), count++);
}

// Renaming over these would replace a descriptor's file behind its owner's back.
bool names_a_descriptor(const std::string& path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

// Here and in open_aside(), one look decides: an older file may be removed between two.
bool is_there_but_no_file(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return fs::exists(status) && !fs::is_regular_file(status);
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-") {
    file_ = FileDescriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (names_a_descriptor(path_) || is_there_but_no_file(path_)) {
    file_ = FileDescriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else {
    open_aside();
  }
  if (!file_.is_open())
    throw FileError("Cannot write '{}': {}. Name a file in a folder that exists and is writable.",
                    path_, system_reason());
}

void OutputFile::open_aside() {
  if (path_.empty() || path_.ends_with('/')) {
    errno = ENOENT;
    return;
  }
  std::error_code error;
  destination_ = fs::canonical(path_, error);
  if (error == std::errc::no_such_file_or_directory) destination_ = fs::absolute(path_, error);
  if (error) {
    errno = error.value();
    return;
  }
  // A file without a name leaves nothing behind, even after SIGKILL. Not every file system has
  // them.
  if (access("/proc/self/fd", F_OK) == 0)
    file_ = FileDescriptor(
        open(folder_of(destination_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (!file_.is_open()) {
    temporary_ = temporary_beside(destination_);
    file_ =
        FileDescriptor(open(temporary_.c_str(), O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, 0666));
  }
  struct stat older{};
  if (file_.is_open() && stat(destination_.c_str(), &older) == 0)
    fchmod(file_.get(), older.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (buffer_.size() + bytes.size() > kBufferSize) flush();
  if (bytes.size() > kBufferSize)
    write_through(bytes);
  else if (!bytes.empty())
    buffer_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void OutputFile::overwrite(Index offset, std::string_view text) {
  flush();
  check(pwrite(file_.get(), text.data(), text.size(), offset) == std::ssize(text));
}

void OutputFile::flush() {
  write_through(std::as_bytes(std::span(buffer_)));
  buffer_.clear();
}

void OutputFile::sync() {
  flush();
  if (!destination_.empty()) check(fsync(file_.get()) == 0);
}

void OutputFile::commit() {
  sync();
  if (destination_.empty()) return;
  if (temporary_.empty()) {
    temporary_ = temporary_beside(destination_);
    unlink(temporary_.c_str());
    const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
    check(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0);
  }
  check(rename(temporary_.c_str(), destination_.c_str()) == 0);
  temporary_.clear();

  // The new name lasts through a power cut only once its folder is synced.
  const FileDescriptor folder(open(folder_of(destination_).c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.is_open()) fsync(folder.get());
}

void OutputFile::write_through(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    check(written > 0);
    bytes = bytes.subspan(written);
  }
}

void OutputFile::check(bool succeeded) const {
  if (succeeded) return;
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  throw Error("Cannot write '{}': {}.{}", path_, system_reason(),
              is_full ? " Free some space or write elsewhere; earlier files are whole." : "");
}

void refuse_replacing(const std::vector<std::string>& inputs, const std::string& output) {
  std::error_code ignored;
  for (const std::string& input : inputs)
    if (std::filesystem::is_regular_file(input, ignored) &&
        std::filesystem::equivalent(input, output, ignored))
      throw InputError("The output would replace '{}', which is an input. Name another file.",
                       input);
}

}  // namespace onmt
