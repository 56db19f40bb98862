#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "tests/support/files.h"

namespace onmt::testing {
namespace {

namespace fs = std::filesystem;

constexpr auto kLayers = std::to_array<std::string_view>(
    {"base",       "io",        "hub",    "text",   "metrics", "data",     "formats",
     "preprocess", "documents", "tensor", "cpu",    "device",  "parallel", "autograd",
     "ops",        "layers",    "models", "import", "checks",  "search",   "export",
     "translate",  "commands",  "report", "train",  "distill", "doctor",   "serve"});

// The index in kLayers of a path such as onmt/text/codec.h, or kLayers.size() for another path.
std::ptrdiff_t layer_of(const std::string& path) {
  const auto holds_it = [&](std::string_view layer) {
    return path.starts_with("onmt/" + std::string(layer) + "/");
  };
  return std::ranges::find_if(kLayers, holds_it) - kLayers.begin();
}

std::vector<std::string> own_includes(const fs::path& file) {
  constexpr std::string_view kStart = "#include \"";
  std::vector<std::string> paths;
  for (const std::string& line : lines_of(read_file(file)))
    if (line.starts_with(kStart) && !line.starts_with("#include \"hwy/"))
      paths.push_back(line.substr(kStart.size(), line.find('"', kStart.size()) - kStart.size()));
  return paths;
}

TEST(Layering, EachFolderIncludesOnlyItselfAndThoseBeforeIt) {
  int includes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(source_path("onmt"))) {
    const fs::path& file = entry.path();
    if (file.extension() != ".h" && file.extension() != ".cpp") continue;
    const std::string name = fs::relative(file, source_path(""));
    EXPECT_LT(layer_of(name), std::ssize(kLayers)) << name << " is in no known layer";
    for (const std::string& included : own_includes(file)) {
      EXPECT_LE(layer_of(included), layer_of(name)) << name << " includes " << included;
      ++includes;
    }
  }
  EXPECT_GT(includes, 0);
}

}  // namespace
}  // namespace onmt::testing
