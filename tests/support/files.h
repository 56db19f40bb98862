#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onmt::testing {

// A fresh folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string path(std::string_view name = "") const;
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;
  // Sorted.
  std::vector<std::string> names() const;

 private:
  std::string root_;
};

std::string read_file(const std::string& path);
std::vector<std::string> lines_of(std::string_view text);

// A path inside the checkout.
std::string source_path(std::string_view relative);
// The folder of the programs. The environment can move it, and the checkout, to another machine.
std::string programs_path();
// A path inside ../shared/data, or empty if it is absent, in which case the test skips.
std::string shared_data_path(std::string_view relative);

}  // namespace onmt::testing
