#include "onmt/serve/server.h"

#include <csignal>

#include "onmt/base/log.h"
#include "onmt/serve/routes.h"

namespace onmt::serve {

constexpr Index kStoredFilesAtBodyLimit = 64;

void run_server(const ServerOptions& options, const Settings& given) {
  refuse_ineffective_options(options, given);
  if (options.max_request_tokens > options.max_queued_tokens)
    throw InputError("-max_request_tokens {} would never fit -max_queued_tokens {}. Change one.",
                     options.max_request_tokens, options.max_queued_tokens);
  const std::vector<ModelConfig> configs = model_configs(options);
  const std::string key = read_api_key(options);
  std::signal(SIGPIPE, SIG_IGN);  // The log may go to a pipe that closes.

  Metrics metrics;
  HttpServer http(options.http, metrics);
  if (key.empty() && !http.is_on_loopback())
    log::warning("Other machines can use this server, without a key. -api_key_file sets one.");

  std::once_flag first_failure;
  std::string failure;
  const ServerContext server{options, given, metrics, [&](const std::string& reason) {
                               std::call_once(first_failure, [&] { failure = reason; });
                               http.drain();
                             }};
  {
    Downloads downloads(kStoredFilesAtBodyLimit * options.http.max_body_bytes);
    ModelSet models(configs, server);
    const bool checks_sites =
        !options.allowed_hosts.empty() || (key.empty() && http.is_on_loopback());
    log::info("Listening on {}", http.url());
    http.run(Routes{options, models, metrics, downloads, ApiKey(key),
                    checks_sites ? SiteCheck(options.allowed_hosts) : SiteCheck()},
             [&] { models.reload_all(); });
  }
  if (!failure.empty()) throw Error("{} Start the server again.", failure);
  log::info("Stopped after {} sentences.", metrics.sentences.load());
}

}  // namespace onmt::serve
