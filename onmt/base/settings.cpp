#include "onmt/base/settings.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>

#include "onmt/base/error.h"

namespace onmt {
namespace {

// In double quotes, a Windows path such as "C:\new" turns into control characters.
std::string text_of(const YAML::Node& scalar, const std::string& origin) {
  constexpr std::size_t kMaxValueBytes = 4096;
  const std::string& text = scalar.Scalar();
  if (text.size() > kMaxValueBytes)
    throw InputError("{}: a value is longer than {} bytes. Shorten it.", origin, kMaxValueBytes);
  if (text.size() > 1 && std::ranges::any_of(text, [](std::uint8_t byte) { return byte < ' '; }))
    throw InputError(
        "{}: the value holds a control character. Put text with backslashes in single quotes.",
        origin);
  return text;
}

// Scalars stay text: yaml-cpp's own conversions read 010 as 8 and refuse 1 as a boolean.
std::vector<std::string> values_of(const YAML::Node& node, const std::string& name,
                                   const std::string& origin) {
  if (node.IsScalar()) return {text_of(node, origin)};
  if (node.IsNull())
    throw InputError("{}: '{}' has no value. Give one or remove it.", origin, name);
  const auto is_scalar = [](const YAML::Node& item) { return item.IsScalar(); };
  if (!node.IsSequence() || node.size() == 0 || !std::all_of(node.begin(), node.end(), is_scalar))
    throw InputError("{}: '{}' needs a value or a list of values, as in 'layers: 2'.", origin,
                     name);
  std::vector<std::string> values;
  for (const YAML::Node& item : node) values.push_back(text_of(item, origin));
  return values;
}

// Only OpenNMT-py's data: block may nest. Nested names are joined by dots: data.CORPUS.KEY.
void add_entries(const YAML::Node& map, const std::string& prefix, std::string_view source,
                 Settings& settings) {
  constexpr std::size_t kMaxValues = 10'000;  // YAML aliases can expand a small file hugely.
  for (const auto& entry : map) {
    const std::string name = prefix + entry.first.Scalar();
    const std::string origin = fmt::format("{}:{}", source, entry.first.Mark().line + 1);
    if (name.size() > 200 || (settings.size() + 1) * (entry.second.size() + 1) > kMaxValues)
      throw InputError(
          "{}: the name is too long, or there are too many values. Name a config file.", origin);
    if (entry.second.IsMap() &&
        (name == "data" || (prefix == "data." && entry.second.size() > 0))) {
      add_entries(entry.second, name + ".", source, settings);
      continue;
    }
    if (name.starts_with("data.") && entry.second.IsSequence() && entry.second.size() == 0)
      continue;
    const auto [known, is_new] =
        settings.try_emplace(name, Setting{values_of(entry.second, name, origin), origin});
    if (!is_new)
      throw InputError("{}: '{}' is already set at {}. Keep one of them.", origin, name,
                       known->second.origin);
  }
}

struct NullHandler : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

std::vector<YAML::Node> load_documents(const std::string& text, std::string_view source) {
  constexpr int kMaxDocuments = 10;
  if (std::ssize(text) > kMaxConfigBytes)
    throw InputError("{} is larger than {} KiB. Name a config file.", source,
                     kMaxConfigBytes >> 10);
  try {
    // LoadAll() never returns from some malformed texts, such as a lone comma.
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    NullHandler handler;
    for (int count = 0; parser.HandleNextDocument(handler); ++count)
      if (count == kMaxDocuments) throw YAML::ParserException(YAML::Mark(), "it makes no sense");

    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    return documents;
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: not valid YAML: {}. Write one 'name: value' per line.", source,
                     error.mark.line + 1, error.msg);
  }
}

}  // namespace

std::string display_name(std::string_view name, const Setting& setting) {
  return setting.origin.empty() ? fmt::format("-{}", name)
                                : fmt::format("{}: '{}'", setting.origin, name);
}

void add_setting(Settings& settings, const std::string& name, const Setting& setting) {
  const auto [known, is_new] = settings.emplace(name, setting);
  if (!is_new && known->second.origin.empty() == setting.origin.empty())
    throw InputError("{} is given twice, in two spellings. Keep one of them.",
                     display_name(name, setting));
  if (setting.origin.empty()) known->second = setting;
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
  add_entries(documents[0], "", source, settings);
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
