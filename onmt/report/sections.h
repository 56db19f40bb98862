// The parts of a report, as HTML. Each takes one run, or several to compare, and is empty if it has
// nothing to show.
#pragma once

#include <span>
#include <string>

#include "onmt/report/run_record.h"

namespace onmt {

using Runs = std::span<const RunRecord>;

// A live run writes every minute. After this many seconds of silence, it is shown as stopped.
inline constexpr Index kLongestSilence = 300;
inline constexpr const char* kReasonForSilence =
    "Its report ends here: it was killed, or this is an old copy.";

std::string curves_section(Runs runs);
std::string samples_section(Runs runs);

// A run's name, after a sample of its line style in the charts.
std::string run_label(Runs runs, Index run);

}  // namespace onmt
