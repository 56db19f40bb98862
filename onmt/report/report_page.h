#pragma once

#include <span>
#include <string>

#include "onmt/io/output_file.h"
#include "onmt/report/run_record.h"

namespace onmt {

// Writes and commits a self-contained HTML page, for one run or to compare several. A live page
// reloads itself in the browser.
void write_report(std::span<const RunRecord> runs, OutputFile& file, bool is_live);

}  // namespace onmt
