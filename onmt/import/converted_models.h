// Lets hf:OWNER/NAME and transformers folders stand wherever a model file does. Each is converted
// once, and the result is kept in a cache.
#pragma once

#include <string>

#include "onmt/base/options.h"

namespace onmt {

// The path of the converted model. Any other name is returned as it is.
std::string converted_model(const std::string& name);

// Applies converted_model() to the values of every option that names models.
void convert_named_models(const OptionSet& set);

}  // namespace onmt
