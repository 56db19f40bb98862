// Where our own files are. The build folder, a prefix and the Python package all have bin/, lib/
// and share/, and may lie anywhere.
#pragma once

#include <string>

namespace onmt {

// Of a module that is loaded on request.
std::string module_path(const std::string& name);
std::string recipe_folder();

}  // namespace onmt
