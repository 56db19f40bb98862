// The Transport of the module libonmt_curl.so.
#include <curl/curl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "onmt/hub/transport.h"

namespace onmt::hub {
namespace {

constexpr double kMaxTimeout =
    2e6;  // libcurl refuses more seconds than fit an int of milliseconds.

struct Transfer {
  CURL* handle;
  const Request& request;

  int status() const {
    long code = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    return int(code);
  }
};

std::size_t take_bytes(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  const Transfer& transfer = *static_cast<const Transfer*>(context);
  const int status = transfer.status();
  return status / 100 != 2 || transfer.request.on_bytes(status, {data, size}) ? size : 0;
}

int check_cancelled(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return int(static_cast<const Transfer*>(context)->request.is_cancelled());
}

void set_options(Transfer& transfer) {
  CURL* handle = transfer.handle;
  const Request& request = transfer.request;
  const auto seconds = long(std::ceil(std::clamp(request.timeout, 1.0, kMaxTimeout)));
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "onmt");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, seconds);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, seconds);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, check_cancelled);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
  const char* usual_certificates = curl_version_info(CURLVERSION_NOW)->cainfo;
  if (usual_certificates != nullptr && access(usual_certificates, R_OK) != 0)
    curl_easy_setopt(handle, CURLOPT_CAINFO, request.spare_certificates.c_str());
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"})
    if (const char* path = std::getenv(name); path != nullptr && *path != '\0')
      curl_easy_setopt(handle, CURLOPT_CAINFO, path);
  if (!request.token.empty()) {
    curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, request.token.c_str());
  }
  if (!request.on_bytes) {
    curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
    return;
  }
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(handle, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_bytes);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  if (request.first_byte > 0)
    curl_easy_setopt(handle, CURLOPT_RANGE, (std::to_string(request.first_byte) + "-").c_str());
}

class CurlTransport final : public Transport {
 public:
  CurlTransport() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  Reply send(const Request& request) const override {
    const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
    if (!handle) return {.failure = "libcurl cannot start"};
    Transfer transfer{handle.get(), request};
    set_options(transfer);
    const CURLcode code = curl_easy_perform(handle.get());

    Reply reply{transfer.status(), code == CURLE_OK ? "" : curl_easy_strerror(code)};
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(handle.get(), CURLH_HEADER, -1, header)) != nullptr;) {
      std::string name = header->name;
      for (char& letter : name) letter = char(std::tolower(std::uint8_t(letter)));
      reply.headers[name] = header->value;
    }
    const char* redirect = nullptr;
    curl_easy_getinfo(handle.get(), CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) reply.redirect = redirect;
    return reply;
  }

  std::string digest(const char* algorithm,
                     const std::function<std::string_view()>& next) const override {
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
    if (!state || EVP_DigestInit(state.get(), EVP_get_digestbyname(algorithm)) != 1) return "";
    for (std::string_view piece; !(piece = next()).empty();)
      EVP_DigestUpdate(state.get(), piece.data(), piece.size());
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    unsigned size = 0;
    EVP_DigestFinal(state.get(), bytes.data(), &size);
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string text;
    for (unsigned i = 0; i < size; ++i)
      text += {kDigits[bytes.at(i) / 16], kDigits[bytes.at(i) % 16]};
    return text;
  }
};

}  // namespace

extern "C" __attribute__((visibility("default"))) const Transport* onmt_transport(int version) {
  static const CurlTransport kTransport;
  return version == Transport::kInterfaceVersion ? &kTransport : nullptr;
}

}  // namespace onmt::hub
