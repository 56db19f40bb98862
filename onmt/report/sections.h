// The parts of a report, as HTML. Each takes one run, or several to compare, and is empty if it has
// nothing to show.
#pragma once

#include <span>
#include <string>

#include "onmt/report/run_record.h"

namespace onmt {

using Runs = std::span<const RunRecord>;

std::string overview_section(Runs runs);
std::string curves_section(Runs runs);
std::string samples_section(Runs runs);
std::string warnings_section(Runs runs);
std::string options_section(Runs runs);

// A run's name, after the key to its lines.
std::string run_label(Runs runs, Index run);

}  // namespace onmt
