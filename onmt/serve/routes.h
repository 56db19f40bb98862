#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "onmt/serve/model_set.h"

namespace onmt::serve {

// Checks the key of a request. An empty key admits everyone.
class ApiKey {
 public:
  explicit ApiKey(std::string key) : key_(std::move(key)) {}

  // `in_body` is the key that the request's own fields gave, if any.
  void check(const HttpRequest& request, std::string_view in_body = "") const {
    if (key_.empty() || is_same(in_body, key_) || is_same(request.authorization, "Bearer " + key_))
      return;
    throw HttpError(403, "The API key is missing or wrong. Send 'Authorization: Bearer KEY'.");
  }

 private:
  // A constant-time comparison, which does not reveal how much of a guess was right.
  static bool is_same(std::string_view guess, std::string_view secret) {
    std::size_t difference = guess.size() ^ secret.size();
    for (std::size_t i = 0; i < guess.size(); ++i)
      difference |= std::size_t(guess[i] ^ secret[i % secret.size()]);
    return difference == 0;
  }

  std::string key_;
};

// The server's HttpHandler. openapi.json describes each route.
struct Routes {
  void operator()(const HttpRequest& request, const std::shared_ptr<Caller>& caller) const;

  const ServerOptions& options;
  const ModelSet& models;
  const Metrics& metrics;
  ApiKey key;
};

// The routes under /translator, as the clients of OpenNMT and OpenNMT-py know them.
void translate_for_opennmt(const HttpRequest& request, const std::shared_ptr<Caller>& caller,
                           const ModelSet::Models& models, const ServerOptions& options);
HttpReply list_models(const ModelSet::Models& models);

// LibreTranslate's /translate and /languages.
void translate_for_libre(const HttpRequest& request, const std::shared_ptr<Caller>& caller,
                         const ModelSet::Models& models, const ApiKey& key);
HttpReply list_languages(const ModelSet::Models& models);

}  // namespace onmt::serve
