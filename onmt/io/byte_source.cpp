#include "onmt/io/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <filesystem>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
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
    if (is_at_end_) return false;  // A terminal would wait for a second Ctrl-D.
    const ssize_t count = read(file_.get(), buffer_.data(), buffer_.size());
    if (count > 0) output.append(buffer_.data(), count);
    is_at_end_ = count == 0;
    if (count >= 0) return !is_at_end_;
    // A parent process may have left standard input non-blocking.
    if (errno == EAGAIN)
      wait_for_input(kForever);
    else if (errno != EINTR)
      throw Error("Cannot read '{}': {}.", path_, system_reason());
    return true;
  }

  bool is_ready() override { return is_at_end_ || wait_for_input(0); }

 private:
  static constexpr int kForever = -1;

  bool wait_for_input(int milliseconds) const {
    pollfd request{.fd = file_.get(), .events = POLLIN};
    return poll(&request, 1, milliseconds) > 0;
  }

  std::string path_;
  FileDescriptor file_;
  std::array<char, 1 << 16> buffer_;
  bool is_at_end_ = false;
};

class PrefixedSource : public ByteSource {
 public:
  PrefixedSource(std::string start, std::unique_ptr<ByteSource> rest)
      : start_(std::move(start)), rest_(std::move(rest)) {}

  bool pull(std::string& output) override {
    if (start_.empty()) return rest_ && rest_->pull(output);
    output += std::exchange(start_, {});
    return true;
  }

  bool is_ready() override { return !start_.empty() || !rest_ || rest_->is_ready(); }

 private:
  std::string start_;
  std::unique_ptr<ByteSource> rest_;
};

class SignatureSource : public ByteSource {
 public:
  SignatureSource(std::unique_ptr<ByteSource> source, WrapSource wrap)
      : source_(std::move(source)), wrap_(std::move(wrap)) {}

  bool pull(std::string& output) override {
    constexpr std::size_t kMaxSignatureBytes = 10;
    if (!wrap_) return source_->pull(output);
    const bool has_more = source_->pull(start_);
    if (has_more && start_.size() < kMaxSignatureBytes && start_.find('\n') == std::string::npos)
      return true;
    const std::string signature = start_.substr(0, kMaxSignatureBytes);
    source_ = put_back(std::exchange(start_, {}), std::move(source_));
    wrap_(signature, source_);
    wrap_ = nullptr;
    return true;
  }

  bool is_ready() override { return source_->is_ready(); }

 private:
  std::unique_ptr<ByteSource> source_;
  WrapSource wrap_;  // Null once it has been called.
  std::string start_;
};

class DecodedSource : public ByteSource {
 public:
  DecodedSource(std::unique_ptr<ByteSource> source, std::string name,
                std::unique_ptr<ByteDecoder> decoder)
      : source_(std::move(source)), name_(std::move(name)), decoder_(std::move(decoder)) {}

  bool pull(std::string& output) override {
    if (needs_input_ && !is_exhausted_) is_exhausted_ = !source_->pull(input_);
    try {
      const std::size_t old_size = output.size();
      const std::size_t used = decoder_->decode(input_, is_exhausted_, output);
      input_.erase(0, used);
      needs_input_ = used == 0 && output.size() == old_size;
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
  std::unique_ptr<ByteSource> source_;
  std::string name_;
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

std::unique_ptr<ByteSource> bytes_in_memory(std::string_view bytes) {
  struct Pieces : ByteSource {
    explicit Pieces(std::string_view bytes) : rest(bytes) {}

    bool is_ready() override { return true; }
    bool pull(std::string& output) override {
      const std::string_view piece = rest.substr(0, 1 << 16);
      output += piece;
      rest.remove_prefix(piece.size());
      return !piece.empty();
    }

    std::string_view rest;
  };
  return std::make_unique<Pieces>(bytes);
}

std::unique_ptr<ByteSource> put_back(std::string start, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<PrefixedSource>(std::move(start), std::move(rest));
}

std::unique_ptr<ByteSource> wrapped_by_signature(std::unique_ptr<ByteSource> source,
                                                 WrapSource wrap) {
  return std::make_unique<SignatureSource>(std::move(source), std::move(wrap));
}

std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source, std::string name,
                                    std::unique_ptr<ByteDecoder> decoder) {
  return std::make_unique<DecodedSource>(std::move(source), std::move(name), std::move(decoder));
}

}  // namespace onmt
