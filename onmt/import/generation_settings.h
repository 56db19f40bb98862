// Turns a transformers model's generation settings into decoding options and prompt templates.
#pragma once

#include "onmt/import/transformers_tokenizer.h"

namespace onmt {

// config.json, under generation_config.json, under the settings of the first translation task.
Json generation_settings(const Json& config, const Json& generation_config);

// Sets the model's decoding options, its prompts and its languages. Its codecs must be set.
// `forced_token` is the one that the settings put first in every translation, or empty.
void set_generation(const Json& settings, const Family& family,
                    const TransformersTokenizer& tokenizer, const std::string& forced_token,
                    ImportedModel& model);

}  // namespace onmt
