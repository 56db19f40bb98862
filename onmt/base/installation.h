// Where our own files are. The build folder, a prefix and the Python package all have bin/, lib/
// and share/, and may lie anywhere.
#pragma once

#include <filesystem>
#include <string>

namespace onmt {

// The path of a module that is loaded on request, such as the CUDA back end.
std::string module_path(const std::string& name);
std::string recipe_folder();

std::string program_path(const std::string& name);

// An environment variable's path, in which ~/ is the home folder.
std::filesystem::path path_variable(const char* name, const std::filesystem::path& otherwise);
// XDG_CACHE_HOME, or ~/.cache.
std::filesystem::path user_cache_folder();

}  // namespace onmt
