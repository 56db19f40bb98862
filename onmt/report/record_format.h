// The records as a report stores them: JSON, in an element that browsers neither show nor run.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/report/run_record.h"

namespace onmt {

std::string data_element(std::span<const RunRecord> runs);

// Returns at least one run. Throws InputError if the file is no report, or is damaged or too new.
std::vector<RunRecord> read_report(const std::string& path);

}  // namespace onmt
