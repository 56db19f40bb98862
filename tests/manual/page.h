// The manual's pages, taken apart as far as its tests need.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace onmt::testing {

// What stands between each `opening` and the next `closing`.
inline std::vector<std::string> enclosed(std::string_view text, std::string_view opening,
                                         std::string_view closing) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    const std::size_t end = text.find(closing, at += opening.size());
    if (end == std::string::npos) break;
    parts.emplace_back(text.substr(at, end - at));
    at = end + closing.size();
  }
  return parts;
}

struct ManualPage {
  std::filesystem::path path;
  std::string prose;                  // All that is outside fenced blocks.
  std::vector<std::string> commands;  // The lines of the `sh` blocks, with continuations joined.

  // `name` starts at the checkout's root.
  explicit ManualPage(const std::string& name) : path(source_path(name)) {
    std::string fence;
    bool continues = false;
    for (const std::string& line : lines_of(read_file(path))) {
      if (line.starts_with("```")) {
        fence = fence.empty() ? line : "";
      } else if (fence.empty()) {
        prose += line + "\n";
      } else if (fence == "```sh") {
        (continues ? commands.back() : commands.emplace_back()) += line + "\n";
        continues = line.ends_with('\\');
      }
    }
  }

  std::vector<std::string> code_spans() const { return enclosed(prose, "`", "`"); }
  std::vector<std::string> links() const { return enclosed(prose, "](", ")"); }
};

inline std::vector<ManualPage> manual_pages() {
  std::vector<ManualPage> pages = {ManualPage("README.md")};
  for (const auto& file : std::filesystem::directory_iterator(source_path("docs")))
    if (file.path().extension() == ".md")
      pages.emplace_back("docs/" + file.path().filename().string());
  return pages;
}

}  // namespace onmt::testing
