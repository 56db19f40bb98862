// Requests to the hub, with retries: a file's metadata, and its bytes.
#pragma once

#include <filesystem>
#include <string>

#include "onmt/base/index.h"
#include "onmt/hub/hub_settings.h"

namespace onmt::hub {

struct RemoteFile {
  std::string name;  // For messages.
  std::string url;
  int status = 0;  // 200 if the file exists, and otherwise 4xx.
  std::string commit;
  std::string etag;  // Safe as a file's name.
  Index size = -1;   // -1 if the hub does not say.
};

// Throws if the hub cannot be reached.
RemoteFile look_up(const HubSettings& settings, const std::string& url, const std::string& name);

// Downloads to `path` + ".incomplete", from where an earlier attempt stopped, and renames that once
// it is whole and matches its checksum.
void download(const HubSettings& settings, const RemoteFile& file,
              const std::filesystem::path& path);

// An ETag of 64 hexadecimal digits is the file's SHA-256, and one of 40 is git's SHA-1 of it. Any
// other says nothing about the contents, and matches.
bool matches_etag(const std::filesystem::path& path, const std::string& etag);

bool is_commit_hash(std::string_view text);

}  // namespace onmt::hub
