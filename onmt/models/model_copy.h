#pragma once

#include "onmt/models/model_file.h"

namespace onmt {

// A file's model, without what only training needs and without the arrays that the caller will
// replace. The file must last until the copy is written.
ArchiveWriter copy_of_model(const ModelFile& file,
                            FunctionRef<bool(const std::string& array)> is_replaced);

}  // namespace onmt
