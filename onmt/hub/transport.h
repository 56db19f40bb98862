// HTTP and digests, from libcurl and OpenSSL. They are in a module that loads on request, because
// loading those libraries would add milliseconds to the start of every program.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace onmt::hub {

struct Request {
  std::string url;
  std::string token;               // Never follows a redirect to another host.
  std::string spare_certificates;  // A file, for a system that has none where libcurl looks.
  double timeout = 10;             // Seconds to connect, and seconds without a byte.
  std::int64_t first_byte = 0;
  // Without this the request is a HEAD, and follows no redirect. It gets the body of a reply with
  // a status of 2xx. Returning false ends the transfer.
  std::function<bool(int status, std::string_view bytes)> on_bytes;
  std::function<bool()> is_cancelled;
};

struct Reply {
  int status = 0;
  std::string failure;                         // Empty if the transfer came to its end.
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string redirect;                        // An absolute URL.

  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

// No function of the module throws.
class Transport {
 public:
  static constexpr int kInterfaceVersion = 2;

  virtual ~Transport() = default;
  virtual Reply send(const Request& request) const = 0;
  // In hexadecimal, of all the pieces that `next` returns before an empty one.
  virtual std::string digest(const char* algorithm,
                             const std::function<std::string_view()>& next) const = 0;
};

// Loads the module on the first call.
const Transport& transport();

}  // namespace onmt::hub
