#include "onmt/base/installation.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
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

std::filesystem::path home_folder() {
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') return home;
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_dir : "/";
}

}  // namespace

std::filesystem::path path_variable(const char* name, const std::filesystem::path& otherwise) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return otherwise;
  return std::string_view(value).starts_with("~/") ? home_folder() / (value + 2) : value;
}

std::filesystem::path user_cache_folder() {
  return path_variable("XDG_CACHE_HOME", home_folder() / ".cache");
}

std::string program_path(const std::string& name) { return installation_root() / "bin" / name; }

std::string module_path(const std::string& name) { return installation_root() / "lib" / name; }

std::string recipe_folder() { return installation_root() / "share/onmt/config"; }

}  // namespace onmt
