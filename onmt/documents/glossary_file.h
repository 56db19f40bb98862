#pragma once

#include "onmt/base/function_ref.h"
#include "onmt/documents/glossary.h"

namespace onmt {

// Visits each pair with its line. Blank lines, comments and a header are passed over.
void read_glossary_file(const std::string& path, const ReadOptions& options,
                        FunctionRef<void(const Glossary::Pair&, Index)> visit);

}  // namespace onmt
