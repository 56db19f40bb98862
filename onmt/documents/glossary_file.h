#pragma once

#include "onmt/base/function_ref.h"
#include "onmt/documents/glossary.h"

namespace onmt {

using VisitTerm = FunctionRef<void(const Glossary::Pair& pair, Index line)>;

// Reads the terms of a TSV, CSV or TBX file, which its content tells apart.
void read_glossary_file(const std::string& path, const ReadOptions& options,
                        const std::array<std::string, 2>& languages, VisitTerm visit);

}  // namespace onmt
