#pragma once

#include <functional>
#include <memory>
#include <string>

#include "onmt/base/index.h"
#include "onmt/serve/http.h"
#include "onmt/serve/metrics.h"

namespace onmt::serve {

struct HttpOptions {
  std::string host = "127.0.0.1";
  Index port = 7784;
  Index max_connections = 512;
  Index max_body_bytes = 1 << 20;
  double client_timeout = 30;
};

// One thread serves all connections without blocking. The server must outlive every Caller.
class HttpServer {
 public:
  // Binds the port, and handles SIGTERM, SIGINT and SIGHUP.
  HttpServer(const HttpOptions& options, Metrics& metrics);
  ~HttpServer();

  std::string url() const;
  bool is_on_loopback() const;

  // Returns once drain() has finished. Large requests are handled on other threads.
  void run(HttpHandler handler, std::function<void()> on_hangup);
  // Accepts nothing more, and finishes the requests that have begun. Any thread may call it.
  void drain();

 private:
  class Connection;
  struct Listener;

  std::unique_ptr<Listener> listener_;
};

}  // namespace onmt::serve
