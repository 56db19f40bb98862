// A program's help for other programs. They ask by setting ONMT_HELP_FORM and giving -h.
#pragma once

#include <string>

#include "apps/program.h"

namespace onmt {

// The form "man".
std::string manual_page(const Program& program, const OptionSet& set);

// The form "words", for shell completion: a line of "-flag:values:help" for each option. Its values
// are the words that it takes, and * if it takes files. A first word's choices have no flag.
std::string completion_words(const OptionSet& set);

}  // namespace onmt
