#pragma once

#include "onmt/serve/server_options.h"

namespace onmt::serve {

// Returns after SIGTERM or SIGINT, once the requests that had begun are answered.
void run_server(const ServerOptions& options, const Settings& given);

}  // namespace onmt::serve
