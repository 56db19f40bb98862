#include "onmt/base/settings.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>

#include "onmt/base/error.h"

namespace onmt {
namespace {

// The argument without its dashes, or nothing if it is a value.
std::string_view flag_of(std::string_view argument) {
  const std::size_t dashes = argument.find_first_not_of('-');
  if (dashes != 1 && dashes != 2) return {};
  return std::isalpha(std::uint8_t(argument[dashes])) != 0 ? argument.substr(dashes) : "";
}

// Scalars stay text: yaml-cpp's own conversions read 010 as 8 and refuse 1 as a boolean.
std::vector<std::string> values_of(const YAML::Node& node, const std::string& name,
                                   const std::string& origin) {
  if (node.IsScalar()) return {node.Scalar()};
  if (node.IsNull())
    throw InputError("{}: '{}' has no value. Give one or remove it.", origin, name);
  const auto is_scalar = [](const YAML::Node& item) { return item.IsScalar(); };
  if (!node.IsSequence() || node.size() == 0 || !std::all_of(node.begin(), node.end(), is_scalar))
    throw InputError("{}: '{}' needs a value or a list of values, as in 'layers: 2'.", origin,
                     name);
  std::vector<std::string> values;
  for (const YAML::Node& item : node) values.push_back(item.Scalar());
  return values;
}

std::vector<YAML::Node> load_documents(const std::string& text, std::string_view source) {
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    return documents;
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: not valid YAML: {}. Write one 'name: value' per line.", source,
                     error.mark.line + 1, error.msg);
  }
}

}  // namespace

Settings parse_command_line(std::span<const std::string> arguments) {
  Settings settings;
  std::string name(kPositional);
  for (const std::string& argument : arguments) {
    const std::string_view flag = flag_of(argument);
    if (flag.empty()) {
      settings[name].values.push_back(argument);
      continue;
    }
    const std::size_t equals = flag.find('=');
    name = flag.substr(0, equals);
    if (!settings.try_emplace(name).second)
      throw InputError("-{} is given twice. Keep one of them.", name);
    if (equals != std::string_view::npos)
      settings[name].values.emplace_back(flag.substr(equals + 1));
  }
  return settings;
}

Settings parse_yaml(const std::string& text, std::string_view source) {
  const std::vector<YAML::Node> documents = load_documents(text, source);
  if (documents.empty()) return {};
  if (documents.size() > 1)
    throw InputError("{}:{}: a second YAML document starts here. Remove the '---' before it.",
                     source, documents[1].Mark().line + 1);
  if (!documents[0].IsMap())
    throw InputError("{}:{}: expected 'name: value', with a space after the colon.", source,
                     documents[0].Mark().line + 1);

  Settings settings;
  for (const auto& entry : documents[0]) {
    const std::string name = entry.first.Scalar();
    const std::string origin = fmt::format("{}:{}", source, entry.first.Mark().line + 1);
    const auto [known, is_new] =
        settings.try_emplace(name, Setting{values_of(entry.second, name, origin), origin});
    if (!is_new)
      throw InputError("{}: '{}' is already set at {}. Keep one of them.", origin, name,
                       known->second.origin);
  }
  return settings;
}

std::string to_yaml(const Settings& settings) {
  YAML::Emitter out;
  out << YAML::BeginMap;
  for (const auto& [name, setting] : settings) {
    out << YAML::Key << name << YAML::Value;
    if (setting.values.size() == 1)
      out << setting.values[0];
    else
      out << YAML::Flow << setting.values;
  }
  out << YAML::EndMap;
  return std::string(out.c_str()) + "\n";
}

}  // namespace onmt
