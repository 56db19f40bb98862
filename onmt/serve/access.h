// Who may use the server.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/serve/http.h"

namespace onmt::serve {

// Checks the key of a request. An empty key admits everyone.
class ApiKey {
 public:
  explicit ApiKey(std::string key) : key_(std::move(key)) {}

  bool is_required() const { return !key_.empty(); }
  // `in_body` is the key that the request's own fields gave, if any.
  void check(const HttpRequest& request, std::string_view in_body = "") const;

 private:
  std::string key_;
};

// Keeps other sites' pages out. Such a page can make a browser post to loopback, which shows in
// Origin, or point its own name at loopback and read the replies, which shows in Host.
class SiteCheck {
 public:
  // Admits every request.
  SiteCheck() = default;
  // Admits loopback's names, and these. Each is a name, a URL, or "*" for all.
  explicit SiteCheck(const std::vector<std::string>& allowed_hosts);

  void check(const HttpRequest& request) const;

 private:
  bool is_listed(const std::string& name) const;

  std::vector<std::string> names_ = {"*"};
};

}  // namespace onmt::serve
