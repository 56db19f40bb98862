// OpenNMT-py's checkpoints, of versions 1 to 3. Sizes come from the tensors, since the options
// that give them have changed their names.
#pragma once

#include "onmt/import/import_options.h"
#include "onmt/import/imported_model.h"

namespace onmt {

ImportedModel read_opennmt_py(const std::string& path, const ImportedTextOptions& text);

}  // namespace onmt
