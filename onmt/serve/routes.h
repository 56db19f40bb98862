#pragma once

#include "onmt/serve/api_key.h"
#include "onmt/serve/model_set.h"

namespace onmt::serve {

// The server's HttpHandler. openapi.json describes each route.
struct Routes {
  void operator()(const HttpRequest& request, const std::shared_ptr<Caller>& caller) const;

  const ServerOptions& options;
  const ModelSet& models;
  const Metrics& metrics;
  ApiKey key;
};

}  // namespace onmt::serve
