// `onmt-model import`: other toolkits' translation models. docs/import.md says which.
#pragma once

#include "onmt/import/import_options.h"

namespace onmt {

void import_model(const ImportOptions& options);

}  // namespace onmt
