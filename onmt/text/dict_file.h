// OpenNMT's .dict files: "token id" on each line, with ids from 1 and the special tokens first.
#pragma once

#include <string>

#include "onmt/base/output_file.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

// Ignores a third column, in which OpenNMT may keep counts.
Vocabulary read_dict(const std::string& path);

// The caller commits the file.
void write_dict(const Vocabulary& vocabulary, OutputFile& file);

}  // namespace onmt
