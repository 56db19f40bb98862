// Manual pages and shell completion. A script gets them by setting ONMT_HELP_FORM and giving -h.
#pragma once

#include <string>

#include "apps/program.h"

namespace onmt {

// The form "man".
std::string manual_page(const Program& program, const OptionSet& set);

// The form "words", for shell completion: a line of "-flag:values:help" for each option. The values
// are the option's choices, and * stands for files. The line of a subcommand has no flag.
std::string completion_words(const OptionSet& set);

}  // namespace onmt
