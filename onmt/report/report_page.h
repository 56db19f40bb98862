// The HTML page of a training report.
#pragma once

#include <span>
#include <string>

#include "onmt/io/output_file.h"
#include "onmt/report/run_record.h"

namespace onmt {

using Runs = std::span<const RunRecord>;

// A live run writes every minute. After this many seconds of silence, it is shown as stopped.
inline constexpr Index kLongestSilence = 300;
inline constexpr const char* kReasonForSilence =
    "Its report ends here: it was killed, or this is an old copy.";

// Writes and commits a self-contained HTML page, for one run or to compare several. A live page
// reloads itself in the browser.
void write_report(Runs runs, OutputFile& file, bool is_live);

// Parts of the page, as HTML. A section with nothing to show is empty.
std::string curves_section(Runs runs);
std::string samples_section(Runs runs);
// A run's name, after a sample of its line style in the charts.
std::string run_label(Runs runs, Index run);

}  // namespace onmt
