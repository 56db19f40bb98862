#include "onmt/io/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/file_error.h"
#include "onmt/io/file_guard.h"

namespace onmt {
namespace {

class FileSource : public ByteSource {
 public:
  explicit FileSource(std::string path)
      : path_(std::move(path)),
        file_(path_ == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    struct stat status{};
    if (!file_.is_open() || fstat(file_.get(), &status) != 0)
      throw FileError("Cannot open '{}': {}. Check the path.", path_, system_reason());
    if (S_ISDIR(status.st_mode)) throw InputError("'{}' is a folder. Name a text file.", path_);
    FileGuard::add_input(path_);
  }

  bool pull(std::string& output) override {
    const ssize_t count = read(file_.get(), piece_.data(), piece_.size());
    if (count > 0) output.append(piece_.data(), count);
    if (count >= 0) return count > 0;
    // A parent process may have left standard input non-blocking.
    if (errno == EAGAIN)
      wait_for_input(kForever);
    else if (errno != EINTR)
      throw Error("Cannot read '{}': {}.", path_, system_reason());
    return true;
  }

  bool is_ready() override { return wait_for_input(0); }

 private:
  static constexpr int kForever = -1;

  bool wait_for_input(int milliseconds) const {
    pollfd request{.fd = file_.get(), .events = POLLIN};
    return poll(&request, 1, milliseconds) > 0;
  }

  std::string path_;
  FileDescriptor file_;
  std::array<char, 1 << 16> piece_;
};

class PrefixedSource : public ByteSource {
 public:
  PrefixedSource(std::string start, std::unique_ptr<ByteSource> rest)
      : start_(std::move(start)), rest_(std::move(rest)) {}

  bool pull(std::string& output) override {
    if (start_.empty()) return rest_->pull(output);
    output += std::exchange(start_, {});
    return true;
  }

  bool is_ready() override { return !start_.empty() || rest_->is_ready(); }

 private:
  std::string start_;
  std::unique_ptr<ByteSource> rest_;
};

class DecodedSource : public ByteSource {
 public:
  DecodedSource(std::unique_ptr<ByteSource> source, std::string name, Detector detect)
      : source_(std::move(source)), name_(std::move(name)), detect_(std::move(detect)) {}

  bool pull(std::string& output) override {
    if (needs_input_ && !is_exhausted_) is_exhausted_ = !source_->pull(input_);
    try {
      needs_input_ = !decode_some(output);
    } catch (const InputError& cause) {
      throw InputError("'{}' {}.", name_, cause.what());
    }
    if (!needs_input_ || !is_exhausted_) return true;
    if (!input_.empty() || !decoder_->is_complete())
      throw InputError("'{}' is cut short. Copy or download it again.", name_);
    return false;
  }

  bool is_ready() override { return !needs_input_ || is_exhausted_ || source_->is_ready(); }

 private:
  // Returns whether it got any further.
  bool decode_some(std::string& output) {
    if (!decoder_) decoder_ = detect_(input_, is_exhausted_);
    if (!decoder_) return false;
    if (is_exhausted_) decoder_->end_input();
    const std::size_t size_before = output.size();
    const std::size_t used = decoder_->decode(input_, output);
    input_.erase(0, used);
    return used > 0 || output.size() > size_before;
  }

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  Detector detect_;
  std::unique_ptr<ByteDecoder> decoder_;
  std::string input_;
  bool needs_input_ = true;
  bool is_exhausted_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_bytes(std::string path) {
  return std::make_unique<FileSource>(std::move(path));
}

void announce_input(const std::string& path) {
  std::error_code ignored;
  // Opening a named pipe and closing it again would end its writer.
  if (path == "-" || !std::filesystem::is_other(path, ignored)) open_bytes(path);
}

std::string pull_start(ByteSource& source, std::size_t bytes) {
  std::string start;
  while (start.size() < bytes && source.pull(start)) {
  }
  return start;
}

std::unique_ptr<ByteSource> put_back(std::string start, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<PrefixedSource>(std::move(start), std::move(rest));
}

std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source, std::string name,
                                    Detector detect) {
  return std::make_unique<DecodedSource>(std::move(source), std::move(name), std::move(detect));
}

}  // namespace onmt
