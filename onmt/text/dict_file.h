// OpenNMT's .dict files: "token id" on each line, with ids from 1 and the special tokens first.
#pragma once

#include <string>

#include "onmt/io/output_file.h"
#include "onmt/io/read_options.h"
#include "onmt/text/vocabulary.h"

namespace onmt {

// Ignores a third column, in which OpenNMT may keep counts. A file that does not start with
// "<blank> 1" is OpenNMT-py's kind: a list of tokens, perhaps with counts.
Vocabulary read_dict(const std::string& path, const ReadOptions& options = {});

// The caller commits the file.
void write_dict(const Vocabulary& vocabulary, OutputFile& file);

}  // namespace onmt
