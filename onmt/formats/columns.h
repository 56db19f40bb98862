// Chooses which two fields of a TSV, CSV or JSON record are the source and the target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/formats/pair_stream.h"

namespace onmt {

using Record = std::vector<std::string>;

// The two values of -columns, given as "1 2" or "1,2". Nothing if the option was not given.
std::optional<BySide<std::string>> wanted_columns(const std::vector<std::string>& option);

// The positions of the fields named source and target, or src and tgt.
std::optional<BySide<Index>> standard_columns(const Record& names);

// Whether a field is a word that headers use, or the code or English name of a language.
bool is_column_name(const std::string& field);

// Whether a header field names metadata, such as "id" or "score".
bool is_metadata_name(const std::string& field);

}  // namespace onmt
