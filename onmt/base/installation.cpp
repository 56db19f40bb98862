#include "onmt/base/installation.h"

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "onmt/base/error.h"

namespace onmt {
namespace {

// The parent of the folder of the program or library that holds this code. Unlike dladdr(),
// /proc/self/maps gives paths that are absolute and free of links.
std::filesystem::path installation_root() {
  const auto here = reinterpret_cast<std::uintptr_t>(&installation_root);
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::istringstream(line) >> std::hex >> start >> dash >> end;
    if (start <= here && here < end && line.find('/') != std::string::npos)
      return std::filesystem::path(line.substr(line.find('/'))).parent_path().parent_path();
  }
  throw Error("Cannot tell where onmt is installed. Mount /proc.");
}

}  // namespace

std::string module_path(const std::string& name) { return installation_root() / "lib" / name; }

std::string recipe_folder() { return installation_root() / "share/onmt/config"; }

}  // namespace onmt
