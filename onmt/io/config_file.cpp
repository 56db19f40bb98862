#include "onmt/io/config_file.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"
#include "onmt/io/output_file.h"

namespace onmt {
namespace {

std::string trimmed(std::string_view text) {
  while (!text.empty() && is_blank(first_character(text)))
    text.remove_prefix(first_character(text).size());
  std::size_t length = 0;
  for_each_character(text, [&](std::string_view character) {
    if (!is_blank(character)) length = character.data() + character.size() - text.data();
  });
  return std::string(text.substr(0, length));
}

bool is_comment(const std::string& line) {
  return is_blank(line) || trimmed(line).starts_with('#');
}

// The rest of the line up to a comment is one value, unless it is a list of quoted values.
std::vector<std::string> values_in(const std::string& text) {
  if (!text.starts_with('"') || !text.ends_with('"'))
    return {trimmed(text.substr(0, text.find(" #")))};
  std::istringstream stream(text);
  std::vector<std::string> values;
  for (std::string value; stream >> std::quoted(value);) values.push_back(value);
  return values;
}

Settings parse_assignments(const std::vector<std::string>& lines, const std::string& path) {
  Settings settings;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (is_comment(lines[i])) continue;
    const std::string origin = fmt::format("{}:{}", path, i + 1);
    const std::size_t equals = lines[i].find('=');
    if (equals == std::string::npos)
      throw InputError("{}: expected 'name = value', as on the first line.", origin);
    const std::string name = trimmed(lines[i].substr(0, equals));
    const std::string value = trimmed(lines[i].substr(equals + 1));
    if (value.empty()) continue;  // How OpenNMT saves an option that has no value.
    const auto [known, is_new] = settings.try_emplace(name, Setting{values_in(value), origin});
    if (!is_new)
      throw InputError("{}: '{}' is already set at {}. Keep one of them.", origin, name,
                       known->second.origin);
  }
  return settings;
}

std::string assignments(const Settings& settings) {
  std::ostringstream text;
  for (const auto& [name, setting] : settings) {
    const std::vector<std::string>& values = setting.values;
    const auto is_number = [](const std::string& value) {
      return value.find_first_not_of("0123456789.-") == std::string::npos;
    };
    const bool is_plain = std::ranges::all_of(values, is_number) ||
                          (values.size() == 1 && values[0] == trimmed(values[0]) &&
                           values[0].find_first_of("\"#") == std::string::npos);
    text << name << " =";
    for (const std::string& value : values) {
      if (is_plain)
        text << ' ' << value;
      else
        text << ' ' << std::quoted(value);
    }
    text << '\n';
  }
  return text.str();
}

}  // namespace

Settings read_config(const std::string& path, const ReadOptions& options) {
  LineReader reader(path, options.strict());
  std::vector<std::string> lines;
  std::string text;
  for (std::string line; reader.next(line);) {
    lines.push_back(line);
    // YAML takes a no-break space for text, and word processors put them after colons.
    text += replaced(line, "\u00A0", " ") + "\n";
    if (std::ssize(text) > kMaxConfigBytes)
      throw InputError("'{}' is larger than {} KiB. Name a config file.", path,
                       kMaxConfigBytes >> 10);
  }
  const auto first = std::ranges::find_if_not(lines, is_comment);
  const bool has_assignments = first != lines.end() && first->find('=') < first->find(':');
  return has_assignments ? parse_assignments(lines, reader.name())
                         : parse_yaml(text, reader.name());
}

void write_config(const Settings& settings, const std::string& path) {
  const bool is_yaml = path.ends_with(".yml") || path.ends_with(".yaml");
  write_file(path, is_yaml ? to_yaml(settings) : assignments(settings));
}

}  // namespace onmt
