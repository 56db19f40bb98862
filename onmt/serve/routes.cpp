#include "onmt/serve/routes.h"

#include <embedded/server_openapi.h>
#include <embedded/server_page.h>
#include <embedded/server_script.h>
#include <embedded/server_style.h>

#include "onmt/base/log.h"

namespace onmt::serve {
namespace {

std::optional<HttpReply> reply_to_get(const Routes& routes, const HttpRequest& request) {
  const auto file = [](std::string_view text, std::string_view type) {
    return HttpReply{.body = std::string(text), .content_type = type};
  };
  const std::string& path = request.path;
  if (path == "/") return file(embedded::server_page, "text/html; charset=utf-8");
  if (path == "/page.css") return file(embedded::server_style, "text/css; charset=utf-8");
  if (path == "/page.js") return file(embedded::server_script, "text/javascript; charset=utf-8");
  if (path == "/openapi.json") return file(embedded::server_openapi, "application/json");
  if (path == "/health" || path == "/translator/health")
    return HttpReply{.body = R"({"status":"ok"})"};
  if (path == "/languages") return list_languages(routes.models.current());
  if (path == "/frontend/settings") return frontend_settings(routes);
  if (path.starts_with(Downloads::kRoute)) return routes.downloads.fetch(path);
  if (path != "/translator/models" && path != "/metrics") return {};
  routes.key.check(request);
  if (path == "/translator/models") return list_models(routes.models.current());
  return file(routes.metrics.as_prometheus_text(), "text/plain; version=0.0.4; charset=utf-8");
}

HttpReply wrong_method(std::string_view right_one) {
  HttpReply reply = error_reply(405, fmt::format("This route takes {}.", right_one));
  reply.allowed_method = right_one;
  return reply;
}

void route(const Routes& routes, const HttpRequest& request,
           const std::shared_ptr<Caller>& caller) {
  routes.sites.check(request);
  for (const auto& [path, handle] : {std::pair{"/translator/translate", &translate_for_opennmt},
                                     {"/translate", &translate_for_libre},
                                     {"/translate_file", &translate_file_for_libre},
                                     {"/detect", &detect_for_libre}})
    if (request.path == path)
      return request.method == "POST" ? handle(routes, request, caller)
                                      : caller->reply(wrong_method("POST"));
  std::optional<HttpReply> reply = reply_to_get(routes, request);
  if (!reply) throw HttpError(404, "There is no such route. /openapi.json lists them.");
  // Some of LibreTranslate's clients post to /languages, which it allows.
  const bool is_allowed =
      request.method == "GET" || (request.method == "POST" && request.path == "/languages");
  caller->reply(is_allowed ? std::move(*reply) : wrong_method("GET"));
}

}  // namespace

void Routes::operator()(const HttpRequest& request, const std::shared_ptr<Caller>& caller) const {
  try {
    route(*this, request, caller);
  } catch (const HttpError& error) {
    caller->reply(error_reply(error.status(), error.what()));
  } catch (const InputError& error) {
    caller->reply(error_reply(400, error.what()));
  } catch (const std::exception& error) {
    log::write(log::Level::error, fmt::format("A request failed: {}", error.what()));
    caller->reply(error_reply(500, "The request failed. The server's log says why."));
  }
}

}  // namespace onmt::serve
