#pragma once

#include "onmt/base/function_ref.h"
#include "onmt/documents/glossary.h"

namespace onmt {

// Calls `visit` with each pair and its line number. Skips blank lines, comments and a header.
void read_glossary_file(const std::string& path, const ReadOptions& options,
                        FunctionRef<void(const Glossary::Pair&, Index)> visit);

}  // namespace onmt
