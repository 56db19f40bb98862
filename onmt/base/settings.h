// Option values as text, from wherever they were given: a command line, a YAML file, a model.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace onmt {

struct Setting {
  std::vector<std::string> values;  // Empty for a bare flag.
  std::string origin;               // For messages: "recipe.yml:7". Empty for the command line.
};

using Settings = std::map<std::string, Setting, std::less<>>;

// A setting as its author wrote it: "-layers", or "recipe.yml:3: 'layers'".
std::string display_name(std::string_view name, const Setting& setting);

// Adds a setting that may be there already under an alias. The command line overrides a file, and
// two settings from the same kind of place are refused.
void add_setting(Settings& settings, const std::string& name, const Setting& setting);

// The name under which the words before the first flag are kept.
inline constexpr std::string_view kPositional = "(positional)";

inline constexpr std::ptrdiff_t kMaxConfigBytes = 256 << 10;

// A YAML map from names to scalars or lists. `source` names the text in messages.
Settings parse_yaml(const std::string& text, std::string_view source);
std::string to_yaml(const Settings& settings);

}  // namespace onmt
