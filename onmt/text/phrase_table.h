#pragma once

#include <string>
#include <unordered_map>

#include "onmt/io/read_options.h"

namespace onmt {

// What to write for a source token that the model cannot translate.
using PhraseTable = std::unordered_map<std::string, std::string>;

// Reads lines of "source|||target". If a source has several entries, the first is used.
PhraseTable read_phrase_table(const std::string& path, const ReadOptions& options);

}  // namespace onmt
