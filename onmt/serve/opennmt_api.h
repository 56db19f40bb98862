// The routes under /translator, as the clients of OpenNMT and OpenNMT-py know them.
#pragma once

#include "onmt/serve/model_set.h"

namespace onmt::serve {

void translate_for_opennmt(const HttpRequest& request, const std::shared_ptr<Caller>& caller,
                           const ModelSet::Models& models, const ServerOptions& options);
HttpReply list_models(const ModelSet::Models& models);

}  // namespace onmt::serve
