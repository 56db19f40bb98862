// The recipes of config/, which are installed with the programs.
#pragma once

#include <string>
#include <vector>

namespace onmt {

std::vector<std::string> recipe_names();

// The file that -config means. A file in the working folder overrides a recipe.
std::string find_config(const std::string& name);

}  // namespace onmt
