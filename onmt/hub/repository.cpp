#include "onmt/hub/repository.h"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>
#include <thread>

#include "onmt/base/caller_stop.h"
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/io/output_file.h"

namespace onmt::hub {
namespace {

// Whether the text is safe both in a URL and as a path below the cache.
bool is_plain_path(std::string_view text) {
  return !text.empty() && text.size() < 200 && !text.starts_with('/') && !text.ends_with('/') &&
         text.find("..") == std::string_view::npos &&
         std::ranges::all_of(
             text,
             [](char c) {
               return std::isalnum(std::uint8_t(c)) != 0 ||
                      std::string_view("._-/").find(c) != std::string_view::npos;
             });
}

Error unwritable_cache(const std::filesystem::path& path, const std::string& reason) {
  return Error(
      "Cannot write '{}': {}. Set HF_HUB_CACHE, or for a local folder XDG_CACHE_HOME, to a folder "
      "that you can write.",
      path.string(), reason);
}

}  // namespace

void make_cache_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw unwritable_cache(folder, error.message());
}

// On a file system without locks, the call goes on without one.
FileDescriptor lock_in_cache(const std::filesystem::path& path) {
  make_cache_folder(path.parent_path());
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file.is_open()) throw unwritable_cache(path, system_reason());
  for (bool is_first = true; flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       is_first = false) {
    if (is_first) log::info("Waiting for another process that prepares the same model");
    throw_if_stopped();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return file;
}

Repository::Repository(const std::string& name, bool may_fetch)
    : settings_(HubSettings::from_environment()) {
  settings_.is_offline = settings_.is_offline || !may_fetch;
  const std::string rest = name.substr(kPrefix.size());
  const std::size_t at = rest.find('@');
  id_ = rest.substr(0, at);
  revision_ = at == std::string::npos ? "main" : rest.substr(at + 1);
  if (!is_plain_path(id_) || std::ranges::count(id_, '/') > 1 || !is_plain_path(revision_))
    throw InputError(
        "'{}' names no model of the hub. Write hf:OWNER/NAME or hf:OWNER/NAME@REVISION, as in "
        "hf:google-t5/t5-small.",
        name);
  folder_ = settings_.cache / ("models--" + replaced(id_, "/", "--"));
  commit_ = revision_;
  if (!is_commit_hash(commit_)) std::ifstream(folder_ / "refs" / revision_) >> commit_;
  if (!is_commit_hash(commit_)) commit_.clear();
}

std::filesystem::path Repository::snapshot(const std::string& file) const {
  return folder_ / "snapshots" / commit_ / file;
}

// A snapshot's file links to a blob that is named by its ETag, which shows later damage.
bool Repository::is_cached(const std::string& file) const {
  std::error_code ignored;
  const std::filesystem::path blob = std::filesystem::canonical(snapshot(file), ignored);
  if (commit_.empty() || blob.empty()) return false;
  if (matches_etag(blob, blob.filename())) return true;
  if (settings_.is_offline)
    throw InputError(
        "'{}' is damaged: it does not match its checksum. Fetch it again, without HF_HUB_OFFLINE.",
        snapshot(file).string());
  log::warning("'{}' does not match its checksum. Fetching it again.", snapshot(file).string());
  std::filesystem::remove(blob, ignored);
  return false;
}

void Repository::store(const RemoteFile& remote, const std::string& file) const {
  namespace fs = std::filesystem;
  const FileDescriptor lock =
      lock_in_cache(settings_.cache / ".locks" / folder_.filename() / (remote.etag + ".lock"));
  const fs::path blob = folder_ / "blobs" / remote.etag, link = snapshot(file);
  make_cache_folder(blob.parent_path());
  if (!fs::exists(blob)) download(settings_, remote, blob);
  if (fs::exists(link)) return;
  make_cache_folder(link.parent_path());
  fs::remove(link);  // It may be a link to a blob that is gone.
  std::error_code error;
  fs::create_symlink(blob.lexically_relative(link.parent_path()), link, error);
  if (error) fs::rename(blob, link);  // The file system has no links.
}

std::optional<std::string> Repository::fetch(const std::string& file) {
  if (!is_plain_path(file))
    throw InputError("{} lists the file '{}', which is not a plain file name.", id_, file);
  if (is_cached(file)) return snapshot(file);
  const auto absence_mark = [&] { return folder_ / ".no_exist" / commit_ / file; };
  if (settings_.is_offline || (!commit_.empty() && std::filesystem::exists(absence_mark())))
    return std::nullopt;

  const auto url_at = [&](const std::string& revision) {
    return fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, id_,
                       replaced(revision, "/", "%2F"), file);
  };
  const bool is_first = commit_.empty();
  RemoteFile remote = look_up(settings_, url_at(is_first ? revision_ : commit_), id_ + "/" + file);
  if (remote.status == 404) {
    if (!is_first && !remote.commit.empty()) {
      make_cache_folder(absence_mark().parent_path());
      write_file(absence_mark(), "");
    }
    return std::nullopt;
  }
  if (remote.status != 200)
    throw InputError(
        "The hub refuses {}, with HTTP status {}: the model does not exist, or is private or "
        "gated. Check its name, or set HF_TOKEN.",
        remote.name, remote.status);

  if (is_first) commit_ = remote.commit;
  remote.url = url_at(commit_);
  store(remote, file);
  if (is_first) {
    make_cache_folder((folder_ / "refs" / revision_).parent_path());
    write_file(folder_ / "refs" / revision_, commit_);
  }
  return snapshot(file);
}

}  // namespace onmt::hub
