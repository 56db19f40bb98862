#include "onmt/io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <filesystem>
#include <fstream>
#include <vector>

#include "onmt/base/error.h"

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

// A rename over such a path would replace the file that its descriptor still refers to.
bool names_a_descriptor(const std::string& path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

// Asks for the status only once, since an older file may be removed between two calls.
bool is_existing_non_file(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return fs::exists(status) && !fs::is_regular_file(status);
}

// Follows symbolic links whose final target does not exist yet.
fs::path end_of_links(fs::path path) {
  std::error_code ignored;
  while (fs::is_symlink(path, ignored)) path = path.parent_path() / fs::read_symlink(path, ignored);
  return path;
}

bool is_stream_path(const std::string& path) {
  return path == "-" || names_a_descriptor(path) || is_existing_non_file(path);
}

bool write_all(const FileDescriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

// A second name for the file that is about to be replaced, so that it can be put back.
class Backup {
 public:
  explicit Backup(const std::string& path) : path_(path), copy_(temporary_beside(path)) {
    had_file_ = link(path_.c_str(), copy_.c_str()) == 0 || errno != ENOENT;
  }
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;
  ~Backup() { unlink(copy_.c_str()); }

  void restore() const {
    if (had_file_)
      rename(copy_.c_str(), path_.c_str());
    else
      unlink(path_.c_str());
  }

 private:
  std::string path_;
  std::string copy_;
  bool had_file_;
};

// Blocks all signals on this thread while it exists.
class SignalBlock {
 public:
  SignalBlock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;
  ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

OutputFile::OutputFile(std::string path, Use use)
    : path_(std::move(path)),
      guard_(use == Use::run_file ? nullptr : FileGuard::current()),
      compressor_(Compressor::for_name(path_)) {
  const bool is_direct = is_stream_path(path_);
  if (use == Use::archive && (compressor_ || is_direct))
    throw InputError(
        "'{}' would be {}, and a model or data set is read where it lies. Name a plain file.",
        path_, compressor_ ? "compressed" : "a stream");
  FileGuard::add_output(path_, is_direct ? Use::stream : use);
  if (path_ == "-")
    file_ = FileDescriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  else if (is_direct)
    file_ = FileDescriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  else
    open_temporary(/*follows_links=*/use != Use::run_file);
  if (!file_.is_open())
    throw FileError("Cannot write '{}': {}. Name a file in a folder that exists and is writable.",
                    path_, system_reason());
}

void OutputFile::open_temporary(bool follows_links) {
  if (path_.empty() || path_.ends_with('/')) {
    errno = ENOENT;
    return;
  }
  std::error_code error;
  if (follows_links) destination_ = fs::canonical(path_, error);
  if (!follows_links || error == std::errc::no_such_file_or_directory)
    destination_ = fs::absolute(follows_links ? end_of_links(path_) : fs::path(path_), error);
  if (error) {
    errno = error.value();
    return;
  }
  // O_TMPFILE leaves nothing behind, even after SIGKILL, but not every file system supports it.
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
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (buffer_.size() + text.size() > kBufferSize) {
    write_through(buffer_, Compressor::Flush::none);
    buffer_.clear();
  }
  if (text.size() > kBufferSize)
    write_through(text, Compressor::Flush::none);
  else
    buffer_ += text;
}

void OutputFile::overwrite(Index offset, std::string_view text) {
  require(!compressor_, "a compressed file cannot be overwritten in place");
  flush();
  check(pwrite(file_.get(), text.data(), text.size(), offset) == std::ssize(text));
}

void OutputFile::flush() {
  write_through(buffer_, Compressor::Flush::sync);
  buffer_.clear();
}

void OutputFile::sync() {
  if (is_synced_) return;
  write_through(buffer_, Compressor::Flush::finish);
  buffer_.clear();
  if (!is_stream()) check(fsync(file_.get()) == 0);
  is_synced_ = true;
}

void OutputFile::give_temporary_name() {
  if (!temporary_.empty()) return;
  temporary_ = temporary_beside(destination_);
  unlink(temporary_.c_str());
  const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
  check(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0);
}

void OutputFile::commit_together(std::span<OutputFile* const> files) {
  std::vector<OutputFile*> renamed;
  for (OutputFile* file : files) {
    file->sync();
    if (!file->is_stream()) renamed.push_back(file);
  }

  const SignalBlock block;
  for (OutputFile* file : renamed) file->give_temporary_name();
  std::deque<Backup> backups;
  try {
    for (OutputFile* file : renamed) {
      if (file != renamed.back()) backups.emplace_back(file->destination_);
      file->check(rename(file->temporary_.c_str(), file->destination_.c_str()) == 0);
      file->temporary_.clear();
    }
  } catch (const Error&) {
    for (const Backup& backup : backups) backup.restore();
    throw;
  }
  backups.clear();

  // A new name lasts through a power cut only once its folder is synced.
  for (const OutputFile* file : renamed) {
    const FileDescriptor folder(open(folder_of(file->destination_).c_str(), O_RDONLY | O_CLOEXEC));
    if (folder.is_open()) fsync(folder.get());
  }
}

void OutputFile::write_through(std::string_view bytes, Compressor::Flush flush) {
  if (guard_ != nullptr) guard_->check_mappings();
  is_synced_ = false;
  check(compressor_ ? write_all(file_, compressor_->compress(bytes, flush))
                    : write_all(file_, bytes));
}

void OutputFile::check(bool succeeded) const {
  if (succeeded) return;
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  throw Error("Cannot write '{}': {}.{}", path_, system_reason(),
              is_full ? " Free some space or write elsewhere; earlier files are whole." : "");
}

void AppendFile::announce(const std::string& path) {
  const std::string file = path == "-" ? "./-" : path;
  FileGuard::add_output(file,
                        is_stream_path(file) ? FileGuard::Use::stream : FileGuard::Use::append);
}

AppendFile::AppendFile(const std::string& path, std::string_view option)
    : compressor_(Compressor::for_name(path)) {
  file_ = FileDescriptor(open(path.c_str(), O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC, 0666));
  if (!file_.is_open())
    throw InputError("Cannot write '{}': {}. Give -{} a writable file.", path, system_reason(),
                     option);
  if (is_stream_path(path) || compressor_) return;
  std::ifstream earlier(path, std::ios::binary);
  lacks_line_end_ = earlier.seekg(-1, std::ios::end) && earlier.get() != '\n';
}

bool AppendFile::write_line(std::string_view line) {
  const std::string text = fmt::format("{}{}\n", lacks_line_end_ ? "\n" : "", line);
  lacks_line_end_ = false;
  return write_all(file_,
                   compressor_ ? compressor_->compress(text, Compressor::Flush::finish) : text);
}

}  // namespace onmt
