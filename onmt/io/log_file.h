#pragma once

#include "onmt/base/log.h"

namespace onmt {

// Configures the log, and opens -log_file if it is given.
void start_log(const log::Options& options);
// Closes the log file, and removes it if it is empty.
void abandon_log_file();

}  // namespace onmt
