// What passes between connections and routes.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "onmt/base/error.h"

namespace onmt::serve {

struct HttpRequest {
  std::string method;
  std::string path;
  std::string query;
  std::string content_type;
  std::string authorization;
  std::string host;
  std::string origin;
  std::string forwarded_protocol;
  std::string body;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  std::string_view allowed_method;  // With status 405.
  std::string download_name;        // Makes a browser save the body. It is percent-encoded.
};

// Every route's errors have this one form.
HttpReply error_reply(int status, std::string_view message);

// A request that is refused. A plain InputError means status 400.
class HttpError : public InputError {
 public:
  template <class... Args>
  HttpError(int status, fmt::format_string<Args...> format, Args&&... args)
      : InputError(format, std::forward<Args>(args)...), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

// The client that waits for one reply. Any thread may use it.
struct Caller {
  std::function<void(HttpReply)> reply;
  std::atomic<bool> has_left = false;
};

// A handler replies once, now or later, and does not throw.
using HttpHandler = std::function<void(const HttpRequest&, const std::shared_ptr<Caller>&)>;

}  // namespace onmt::serve
