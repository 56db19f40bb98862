// A model on the Hugging Face hub, and its files in the cache that all the hub's clients share.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "onmt/base/file_descriptor.h"
#include "onmt/hub/download.h"

namespace onmt::hub {

inline constexpr std::string_view kPrefix = "hf:";

class Repository {
 public:
  // `name` is hf:OWNER/NAME[@REVISION]. Without `may_fetch`, only the cache is used.
  explicit Repository(const std::string& name, bool may_fetch = true);

  const std::string& id() const { return id_; }  // OWNER/NAME
  const std::filesystem::path& folder() const { return folder_; }
  bool is_offline() const { return settings_.is_offline; }

  // The revision's commit, as the cache knows it or as the first fetched file had it. Else empty.
  const std::string& commit() const { return commit_; }

  // The file's path in the cache, after any download. Nothing if the repository lacks the file, or
  // if the cache does and requests are forbidden. All files come from one commit.
  std::optional<std::string> fetch(const std::string& file);

 private:
  std::filesystem::path snapshot(const std::string& file) const;
  bool is_cached(const std::string& file) const;
  void store(const RemoteFile& remote, const std::string& file) const;

  HubSettings settings_;
  std::string id_;
  std::string revision_;
  std::string commit_;
  std::filesystem::path folder_;
};

// Both throw an error that names the cache's variable.
void make_cache_folder(const std::filesystem::path& folder);
// Waits for any other process that holds the lock. Closing the descriptor releases it.
FileDescriptor lock_in_cache(const std::filesystem::path& path);

}  // namespace onmt::hub
