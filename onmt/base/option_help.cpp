// Formats the help text of a set of options.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "onmt/base/error.h"
#include "onmt/base/options.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

constexpr std::size_t kHelpColumn = 30;
constexpr std::size_t kWidth = 100;

struct Section {
  std::string title;
  std::vector<const Option*> options;
};

std::vector<Section> sections_of(const OptionSet& set, std::string_view main_options) {
  std::vector<Section> sections = {{.title = "Main options"}};
  for (const Option& option : set.options())
    if (option.is_required) sections[0].options.push_back(&option);
  for_each_part(main_options, ' ', [&](std::string_view name) {
    const Option* option = set.find(name);
    require(option != nullptr, "there is no option -{}", name);
    if (!option->is_required) sections[0].options.push_back(option);
  });
  for (const Option& option : set.options()) {
    if (std::ranges::count(sections[0].options, &option) > 0) continue;
    const std::string& title = option.group;
    auto section = std::ranges::find(sections, title, &Section::title);
    if (section == sections.end()) section = sections.insert(section, {.title = title});
    section->options.push_back(&option);
  }
  std::erase_if(sections, [](const Section& section) { return section.options.empty(); });
  return sections;
}

std::string usage_of(const Option& option) {
  return fmt::format("-{}{}{}", option.name, option.placeholder.empty() ? "" : " ",
                     option.placeholder);
}

std::string description_of(const Option& option) {
  if (option.aliases.empty()) return option.help;
  return fmt::format("{} Also -{}.", option.help, fmt::join(option.aliases, ", -"));
}

std::string default_of(const Option& option) {
  return option.is_required ? "required" : fmt::to_string(fmt::join(option.default_value, " "));
}

std::string wrapped_entry(const Option& option) {
  const std::string value = default_of(option);
  std::istringstream words(description_of(option) + (value.empty() ? "" : " [" + value + "]"));
  std::string entry;
  std::string line = "  " + usage_of(option) + " ";
  bool is_first = true;
  for (std::string word; words >> word; is_first = false) {
    if (is_first ? line.size() > kHelpColumn : line.size() + word.size() >= kWidth) {
      entry += line + "\n";
      line.clear();
    }
    line.resize(std::max(line.size(), kHelpColumn), ' ');
    line += " " + word;
  }
  return entry + line + "\n";
}

std::string table_cell(std::string_view text) {
  return replaced(replaced(text, "|", "\\|"), "<", "\\<");
}

}  // namespace

std::string options_as_text(const OptionSet& set, std::string_view main_options) {
  std::string text;
  for (const Section& section : sections_of(set, main_options)) {
    text += fmt::format("\n{}:\n", section.title);
    for (const Option* option : section.options) text += wrapped_entry(*option);
  }
  return text;
}

std::string options_as_markdown(const OptionSet& set, std::string_view main_options) {
  std::string text;
  for (const Section& section : sections_of(set, main_options)) {
    text +=
        fmt::format("\n### {}\n\n| Option | Default | Meaning |\n|---|---|---|\n", section.title);
    for (const Option* option : section.options)
      text += fmt::format("| `{}` | {} | {} |\n", table_cell(usage_of(*option)),
                          table_cell(default_of(*option)), table_cell(description_of(*option)));
  }
  return text;
}

}  // namespace onmt
