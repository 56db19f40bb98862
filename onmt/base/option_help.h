// Formats the help text of a set of options.
#pragma once

#include <string>

#include "onmt/base/options.h"

namespace onmt {

// For -h: common options first, then the rest by group.
std::string options_as_text(const OptionSet& set);

// For the reference page: one table per group.
std::string options_as_markdown(const OptionSet& set);

}  // namespace onmt
