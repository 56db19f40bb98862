#include "onmt/formats/file_start.h"

#include <algorithm>

#include "onmt/base/unicode.h"

namespace onmt {

std::string declared_encoding(std::string_view start) {
  const bool is_xml = start.starts_with("<?xml");
  const std::string_view key = is_xml ? "encoding=" : "charset=";
  if (!is_xml)
    start.remove_prefix(std::min(start.find("\"Content-Type: text/plain"), start.size()));
  const std::size_t at = start.substr(0, start.find(is_xml ? '>' : '\n')).find(key);
  if (at == std::string_view::npos) return "";
  const std::string_view rest =
      start.substr(std::min(at + key.size() + (is_xml ? 1 : 0), start.size()), 40);
  const std::string name = to_lower(rest.substr(0, rest.find_first_of("\"'\\ ")));
  return name.starts_with("utf") || name == "charset" || name == "unicode" ? "" : name;
}

std::string first_lines(std::string text) {
  if (text.size() >= kLookedAtBytes && text.find_last_of("\r\n") > text.size() / 2)
    text.resize(std::min(text.find_last_of("\r\n"), text.size()));
  text = replaced(replaced(text, "\xEF\xBB\xBF", ""), "\r\n", "\n");
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  const std::size_t first = std::min(text.find_first_not_of(" \t\n"), text.size());
  // A leading tab is kept, since it may follow an empty first column.
  const std::size_t line_start = text.rfind('\n', first) + 1;
  return text.substr(text[line_start] == '\t' && text[first] != '<' ? line_start : first);
}

}  // namespace onmt
