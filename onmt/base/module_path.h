#pragma once

#include <filesystem>
#include <string>

namespace onmt {

// Modules that are loaded on request lie in lib/, beside the programs' folder.
inline std::string module_path(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
}

}  // namespace onmt
