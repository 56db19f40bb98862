// LibreTranslate's /translate and /languages.
#pragma once

#include "onmt/serve/api_key.h"
#include "onmt/serve/model_set.h"

namespace onmt::serve {

void translate_for_libre(const HttpRequest& request, const std::shared_ptr<Caller>& caller,
                         const ModelSet::Models& models, const ApiKey& key);
HttpReply list_languages(const ModelSet::Models& models);

}  // namespace onmt::serve
