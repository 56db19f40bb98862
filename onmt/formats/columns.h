// Which two of a record's fields are the source and the target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/formats/pair_stream.h"

namespace onmt {

using Record = std::vector<std::string>;

// The two words of -columns, which may have come as "1,2". Nothing if it was not given.
std::optional<BySide<std::string>> wanted_columns(const std::vector<std::string>& option);

// Fields named source and target, or src and tgt.
std::optional<BySide<Index>> usual_columns(const Record& names);

// Whether a field is a word that headers use, or the code or English name of a language.
bool is_column_name(const std::string& field);

// Such as "id" or "score".
bool names_no_text(const std::string& field);

}  // namespace onmt
