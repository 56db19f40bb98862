#pragma once

#include <chrono>
#include <deque>
#include <mutex>
#include <string>

#include "onmt/base/index.h"
#include "onmt/serve/http.h"

namespace onmt::serve {

// Translated files, kept in memory for half an hour. When they take too much, the oldest go first.
// Any thread may use it.
class Downloads {
 public:
  static constexpr std::string_view kRoute = "/download_file/";

  explicit Downloads(Index max_bytes) : max_bytes_(max_bytes) {}

  // Returns the file's path under kRoute. Nobody can guess it, so fetching it needs no key.
  std::string add(std::string_view name, std::string content);
  // Throws an HttpError if there is no such file.
  HttpReply fetch(std::string_view path);

 private:
  using Clock = std::chrono::steady_clock;

  struct File {
    std::string path;
    std::string name;
    std::string content;
    Clock::time_point expiry;

    Index bytes() const;
  };

  void drop_old_files();

  Index max_bytes_;
  std::mutex mutex_;
  std::deque<File> files_;
  Index bytes_ = 0;
};

}  // namespace onmt::serve
