#pragma once

#include <span>
#include <string>

#include "onmt/io/output_file.h"
#include "onmt/report/run_record.h"

namespace onmt {

// One self-contained HTML file, for one run or to compare several. It appears whole or not at all.
// A live page has the browser load it again now and then.
void write_report(std::span<const RunRecord> runs, OutputFile& file, bool is_live);

}  // namespace onmt
