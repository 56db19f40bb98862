#include "onmt/serve/access.h"

#include <arpa/inet.h>

#include <algorithm>

#include "onmt/base/unicode.h"

namespace onmt::serve {
namespace {

// A constant-time comparison, which does not reveal how much of a guess was right.
bool is_secret(std::string_view guess, std::string_view secret) {
  std::size_t difference = guess.size() ^ secret.size();
  for (std::size_t i = 0; i < guess.size(); ++i)
    difference |= std::size_t(guess[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

// "example.org:8080" for "https://Example.org:8080/".
std::string host_and_port(std::string_view url) {
  if (const std::size_t at = url.find("://"); at != std::string_view::npos)
    url.remove_prefix(at + 3);
  return to_lower(url.substr(0, url.find('/')));
}

std::string host_name(std::string_view url) {
  const std::string host = host_and_port(url);
  return host.substr(0, host.find(':', host.starts_with('[') ? host.find(']') : 0));
}

bool names_loopback(const std::string& name) {
  in_addr address{};
  return name == "localhost" || name == "localhost." || name.ends_with(".localhost") ||
         name == "[::1]" ||
         (inet_pton(AF_INET, name.c_str(), &address) == 1 && name.starts_with("127."));
}

}  // namespace

void ApiKey::check(const HttpRequest& request, std::string_view in_body) const {
  if (key_.empty() || is_secret(in_body, key_) ||
      is_secret(request.authorization, "Bearer " + key_))
    return;
  throw HttpError(403, "The API key is missing or wrong. Send 'Authorization: Bearer KEY'.");
}

SiteCheck::SiteCheck(const std::vector<std::string>& allowed_hosts) : names_(allowed_hosts) {
  std::ranges::transform(names_, names_.begin(), host_name);
}

bool SiteCheck::is_listed(const std::string& name) const {
  return std::ranges::any_of(names_,
                             [&](const std::string& own) { return own == "*" || own == name; });
}

// A request without these headers does not come from a page.
void SiteCheck::check(const HttpRequest& request) const {
  const std::string host = host_name(request.host), origin = host_name(request.origin);
  if (!request.host.empty() && !names_loopback(host) && !is_listed(host))
    throw HttpError(421,
                    "The server does not answer to the name '{:.80}'. If a proxy gives it that "
                    "name, add the name to -allowed_hosts.",
                    host);
  const bool is_own_page = host_and_port(request.origin) == host_and_port(request.host);
  if (!request.origin.empty() && !is_own_page && !is_listed(origin))
    throw HttpError(403,
                    "Pages from '{:.80}' may not use this server. To let them, add that name to "
                    "-allowed_hosts.",
                    origin);
}

}  // namespace onmt::serve
