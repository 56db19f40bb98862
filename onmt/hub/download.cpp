#include "onmt/hub/download.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <thread>

#include "onmt/base/caller_stop.h"
#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/installation.h"
#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/hub/transport.h"
#include "onmt/io/mapped_file.h"

namespace onmt::hub {
namespace {

namespace fs = std::filesystem;

bool is_hexadecimal(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// Only the endpoint itself gets the token.
Request request_for(const HubSettings& settings, const std::string& url, double timeout) {
  const CallerStop* stop = CallerStop::current();
  return {.url = url,
          .token = url.starts_with(settings.endpoint + "/") ? HubSettings::token() : "",
          // The wheel depends on certifi, which pip puts beside it.
          .spare_certificates = module_path("../../certifi/cacert.pem"),
          .timeout = timeout,
          .is_cancelled = [stop] { return stop != nullptr && stop->is_requested(); }};
}

// Empty unless another attempt may go better.
std::string passing_trouble(const Reply& reply) {
  if (reply.status == 408 || reply.status == 429 || reply.status >= 500)
    return fmt::format("HTTP status {}", reply.status);
  return reply.status >= 400 ? "" : reply.failure;
}

// Waits twice as long after each failure.
class Retries {
 public:
  Retries(const HubSettings& settings, const std::string& name)
      : settings_(settings), name_(name) {}

  void note_progress() { failures_ = 0; }

  void wait_or_give_up(std::string_view trouble) {
    constexpr int kMaxAttempts = 5;
    throw_if_stopped();
    if (++failures_ == kMaxAttempts)
      throw Error(
          "Cannot fetch {} from {}: {}. Check the network and run the command again, which "
          "resumes. HF_HUB_OFFLINE=1 uses only the cache.",
          name_, settings_.endpoint, trouble);
    log::warning("Fetching {} failed: {}. Trying again.", name_, trouble);
    std::this_thread::sleep_for(std::chrono::milliseconds(125 << failures_));
  }

 private:
  const HubSettings& settings_;
  const std::string& name_;
  int failures_ = 0;
};

// A bar on a terminal, and otherwise a log line now and then.
class DownloadProgress {
 public:
  DownloadProgress(const RemoteFile& file, bool is_shown) : file_(file), is_shown_(is_shown) {
    if (file.size >= 1 << 20) log::info("Downloading {}, {} MiB", file.name, file.size >> 20);
  }
  DownloadProgress(const DownloadProgress&) = delete;
  DownloadProgress& operator=(const DownloadProgress&) = delete;
  ~DownloadProgress() { log::show_status(""); }

  void show(Index bytes) {
    constexpr Index kWidth = 30;
    const bool has_bar = log::has_status_line();
    if (!is_shown_ || file_.size <= 0 || since_shown_.seconds() < (has_bar ? 0.1 : 10)) return;
    since_shown_ = {};
    const std::string amount = fmt::format("{} of {} MiB", bytes >> 20, file_.size >> 20);
    if (!has_bar) return log::info("... {}", amount);
    log::show_status(
        fmt::format("[{:<{}}] {}", std::string(kWidth * bytes / file_.size, '='), kWidth, amount));
  }

 private:
  const RemoteFile& file_;
  bool is_shown_;
  Stopwatch since_shown_;
};

// A file that grows at its end, and survives a failed download.
class PartialFile {
 public:
  explicit PartialFile(const fs::path& path)
      : path_(path), file_(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    check(file_.is_open());
    size_ = lseek(file_.get(), 0, SEEK_END);
  }

  Index size() const { return size_; }
  void clear() { check(ftruncate(file_.get(), size_ = 0) == 0); }
  void sync() { check(fsync(file_.get()) == 0); }
  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
      check(written > 0);
      size_ += written;
      bytes.remove_prefix(written);
    }
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded)
      throw Error("Cannot write '{}': {}. Free some space, or set HF_HUB_CACHE to another folder.",
                  path_.string(), system_reason());
  }

  fs::path path_;
  FileDescriptor file_;
  Index size_ = 0;
};

// One request for the bytes that `partial` lacks. Returns why they did not all come, or nothing.
std::string fetch_rest(const HubSettings& settings, const RemoteFile& file, PartialFile& partial,
                       DownloadProgress& progress) {
  Request request = request_for(settings, file.url, settings.download_timeout);
  request.first_byte = partial.size();
  std::exception_ptr error;  // An exception must not pass through libcurl.
  bool is_first = true;
  request.on_bytes = [&](int status, std::string_view bytes) {
    try {
      constexpr int kPartialContent = 206;  // Any other status brings the whole file.
      if (std::exchange(is_first, false) && status != kPartialContent) partial.clear();
      if (file.size >= 0 && partial.size() + std::ssize(bytes) > file.size) return false;
      partial.append(bytes);
      progress.show(partial.size());
      return true;
    } catch (...) {
      error = std::current_exception();
      return false;
    }
  };
  const Reply reply = transport().send(request);
  if (error) std::rethrow_exception(error);
  if (std::string trouble = passing_trouble(reply); !trouble.empty()) return trouble;
  if (constexpr int kBadRange = 416; reply.status == kBadRange) {
    partial.clear();
    return "the hub cannot resume it";
  }
  if (reply.status / 100 != 2)
    throw InputError("The hub refuses {}, with HTTP status {}. Check HF_TOKEN.", file.name,
                     reply.status);
  return partial.size() < file.size ? "it is cut short" : "";
}

std::string plain_etag(std::string_view etag) {
  if (etag.starts_with("W/")) etag.remove_prefix(2);
  std::string plain;
  for (const char c : etag.substr(0, 128))
    if (std::isalnum(std::uint8_t(c)) != 0 || c == '-') plain += c;
  return plain;
}

Reply head_with_retries(const HubSettings& settings, const std::string& url,
                        const std::string& name) {
  for (Retries retries(settings, name);;) {
    Reply reply = transport().send(request_for(settings, url, settings.metadata_timeout));
    const std::string trouble = passing_trouble(reply);
    if (trouble.empty()) return reply;
    retries.wait_or_give_up(trouble);
  }
}

}  // namespace

bool is_commit_hash(std::string_view text) { return text.size() == 40 && is_hexadecimal(text); }

// The hub redirects a large file to a storage host, and describes that file in X-Linked headers.
RemoteFile look_up(const HubSettings& settings, const std::string& url, const std::string& name) {
  constexpr int kMaxRedirects = 10;
  RemoteFile file{name, url};
  std::string next = url;
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    const Reply reply = head_with_retries(settings, next, name);
    if (file.commit.empty() && is_commit_hash(reply.header("x-repo-commit")))
      file.commit = reply.header("x-repo-commit");
    const bool is_linked = !reply.header("x-linked-etag").empty();
    next = reply.redirect;
    if (!next.empty() && !is_linked) continue;

    file.status = reply.status < 400 ? 200 : reply.status;
    file.etag = plain_etag(reply.header(is_linked ? "x-linked-etag" : "etag"));
    std::string size = reply.header("x-linked-size");
    if (size.empty() && next.empty()) size = reply.header("content-length");
    std::from_chars(size.data(), size.data() + size.size(), file.size);
    if (file.status == 200 && (file.etag.empty() || file.commit.empty()))
      throw Error("{} gives no ETag or commit for {}, so it is no model hub. Check HF_ENDPOINT.",
                  settings.endpoint, name);
    return file;
  }
  throw Error("{} redirects {} without end. Check HF_ENDPOINT.", settings.endpoint, name);
}

bool matches_etag(const fs::path& path, const std::string& etag) {
  constexpr std::size_t kPiece = 4 << 20;
  const bool is_sha256 = etag.size() == 64 && is_hexadecimal(etag);
  if (!is_sha256 && !is_commit_hash(etag)) return true;
  const Mapping file(path);
  const std::string git_header = fmt::format("blob {}", file.bytes().size()) + '\0';
  bool needs_header = !is_sha256;
  std::span<const std::byte> rest = file.bytes(), piece;
  return etag == transport().digest(is_sha256 ? "SHA256" : "SHA1", [&]() -> std::string_view {
    if (std::exchange(needs_header, false)) return git_header;
    file.release(piece);
    piece = rest.first(std::min(kPiece, rest.size()));
    rest = rest.subspan(piece.size());
    return {reinterpret_cast<const char*>(piece.data()), piece.size()};
  });
}

void download(const HubSettings& settings, const RemoteFile& file, const fs::path& path) {
  const fs::path incomplete = path.string() + ".incomplete";
  PartialFile partial(incomplete);
  DownloadProgress progress(file, settings.shows_progress);
  for (const bool is_last_try : {false, true}) {
    if (partial.size() > file.size) partial.clear();
    Retries retries(settings, file.name);
    for (Index most = partial.size(); partial.size() != file.size;) {
      const std::string trouble = fetch_rest(settings, file, partial, progress);
      if (trouble.empty()) break;
      if (partial.size() > most) retries.note_progress();
      most = std::max(most, partial.size());
      retries.wait_or_give_up(trouble);
    }
    if (matches_etag(incomplete, file.etag)) {
      partial.sync();
      fs::rename(incomplete, path);
      return;
    }
    partial.clear();
    if (!is_last_try) log::warning("{} does not match its checksum. Fetching it again.", file.name);
  }
  fs::remove(incomplete);
  throw InputError(
      "{} does not match its checksum, and was not kept. Try again later, or set HF_ENDPOINT to "
      "another mirror.",
      file.name);
}

}  // namespace onmt::hub
