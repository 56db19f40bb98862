#pragma once

#include "onmt/serve/access.h"
#include "onmt/serve/downloads.h"
#include "onmt/serve/model_set.h"

namespace onmt::serve {

// The server's HttpHandler. openapi.json describes each route.
struct Routes {
  void operator()(const HttpRequest& request, const std::shared_ptr<Caller>& caller) const;

  const ServerOptions& options;
  const ModelSet& models;
  const Metrics& metrics;
  Downloads& downloads;
  ApiKey key;
  SiteCheck sites;
};

// The routes under /translator, as the clients of OpenNMT and OpenNMT-py know them.
void translate_for_opennmt(const Routes& routes, const HttpRequest& request,
                           const std::shared_ptr<Caller>& caller);
HttpReply list_models(const ModelSet::Models& models);

// LibreTranslate's routes.
void translate_for_libre(const Routes& routes, const HttpRequest& request,
                         const std::shared_ptr<Caller>& caller);
void translate_file_for_libre(const Routes& routes, const HttpRequest& request,
                              const std::shared_ptr<Caller>& caller);
void detect_for_libre(const Routes& routes, const HttpRequest& request,
                      const std::shared_ptr<Caller>& caller);
HttpReply list_languages(const ModelSet::Models& models);
HttpReply frontend_settings(const Routes& routes);

}  // namespace onmt::serve
