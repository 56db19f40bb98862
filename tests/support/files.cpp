#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "onmt/base/error.h"

namespace onmt::testing {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() : root_(fs::temp_directory_path() / "onmt-test-XXXXXX") {
  require(mkdtemp(root_.data()) != nullptr, "cannot make {}", root_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string ScratchFolder::path(std::string_view name) const { return fs::path(root_) / name; }

std::string ScratchFolder::write(std::string_view name, std::string_view bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string ScratchFolder::read(std::string_view name) const { return read_file(path(name)); }

std::vector<std::string> ScratchFolder::names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(root_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot open {}", path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string source_path(std::string_view relative) {
  const char* moved = std::getenv("ONMT_SOURCE_DIR");
  return fs::path(moved != nullptr ? moved : ONMT_SOURCE_DIR) / relative;
}

std::string programs_path() {
  const char* moved = std::getenv("ONMT_BIN_DIR");
  return moved != nullptr ? moved : ONMT_BIN_DIR;
}

std::string shared_data_path(std::string_view relative) {
  const fs::path path = fs::path(source_path("../shared/data")) / relative;
  return fs::exists(path) ? path.string() : "";
}

}  // namespace onmt::testing
