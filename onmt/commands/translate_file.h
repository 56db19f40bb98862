#pragma once

#include "onmt/translate/translate_options.h"

namespace onmt {

// Decoding options that `given` does not name are the model's.
void translate_file(const TranslateOptions& options, const Settings& given);

}  // namespace onmt
