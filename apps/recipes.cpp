#include "apps/recipes.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "onmt/base/error.h"
#include "onmt/base/installation.h"

namespace onmt {

namespace fs = std::filesystem;

std::vector<std::string> recipe_names() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(recipe_folder(), ignored))
    if (file.path().extension() == ".yml") names.push_back(file.path().stem());
  std::ranges::sort(names);
  return names;
}

std::string find_config(const std::string& name) {
  const auto is_file = [](const std::string& path) {
    std::error_code ignored;
    return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
  };
  if (name.empty() || name == "-" || name.find('/') != std::string::npos || is_file(name))
    return name;

  const std::string file = name.ends_with(".yml") ? name : name + ".yml";
  for (const std::string& path : {file, recipe_folder() + "/" + file})
    if (is_file(path)) return path;
  if (std::error_code ignored; fs::exists(name, ignored)) return name;  // The reader refuses it.
  const std::vector<std::string> names = recipe_names();
  throw FileError("Cannot open '{}': there is no such file or recipe. Check the path{}{}.", name,
                  names.empty() ? "" : ", or name one of ", fmt::join(names, ", "));
}

}  // namespace onmt
