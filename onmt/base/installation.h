// Where our own files are. The build folder, a prefix and the Python package all have bin/, lib/
// and share/, and may lie anywhere.
#pragma once

#include <string>

namespace onmt {

// The path of a module that is loaded on request, such as the CUDA back end.
std::string module_path(const std::string& name);
std::string recipe_folder();

}  // namespace onmt
