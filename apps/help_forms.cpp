#include "apps/help_forms.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/recipes.h"
#include "onmt/base/unicode.h"
#include "onmt/base/version.h"

namespace onmt {
namespace {

// Escapes a line, so that roff does not take it for a request and its dashes stay ASCII.
std::string roff(std::string_view text) {
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char32_t character : code_points(text)) {
    if (character == '-')
      line += "\\-";
    else if (character == '\'')
      line += "\\(aq";
    else if (character == '\\')
      line += "\\e";
    else
      line += character < 0x80 ? std::string(1, char(character))
                               : fmt::format("\\[u{:04X}]", std::uint32_t(character));
  }
  return line;
}

std::string manual_usage(const Option& option) {
  std::string flag = fmt::format("\\fB\\-{}\\fR", option.name);
  if (option.placeholder.empty()) return flag;
  return fmt::format("{} \\fI{}\\fR", flag, replaced(roff(option.placeholder), "|", "|\\:"));
}

std::string manual_entry(const Option& option) {
  std::string text = option.help;
  if (!option.aliases.empty()) text += fmt::format(" Also -{}.", fmt::join(option.aliases, ", -"));
  if (option.is_required)
    text += " Required.";
  else if (!option.default_value.empty())
    text += fmt::format(" Default: {}.", fmt::join(option.default_value, " "));
  return fmt::format(".TP\n{}\n{}\n", manual_usage(option), roff(text));
}

std::string manual_options(const OptionSet& set) {
  std::vector<std::string> groups;
  for (const Option& option : set.options())
    if (std::ranges::count(groups, option.group) == 0) groups.push_back(option.group);
  std::string text;
  for (const std::string& group : groups) {
    text += fmt::format(".SS {}\n", roff(group));
    for (const Option& option : set.options())
      if (option.group == group) text += manual_entry(option);
  }
  return text;
}

bool has_choices(const Option& option) { return option.placeholder.find('|') != std::string::npos; }

std::string completed_values(const Option& option) {
  if (option.name == "config") return fmt::format("* {}", fmt::join(recipe_names(), " "));
  if (has_choices(option)) return replaced(option.placeholder, "|", " ");
  if (option.placeholder.empty()) return "true false";
  return option.placeholder.starts_with("TEXT") ? "*" : "";
}

}  // namespace

std::string manual_page(const Program& program, const OptionSet& set) {
  std::string synopsis;
  for (const Option& option : set.options())
    if (option.is_required)
      synopsis += option.is_positional ? fmt::format("\\fI{}\\fR\n", option.name)
                                       : manual_usage(option) + "\n";
  return fmt::format(
      ".TH {0} 1 \"\" \"onmt {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n"
      ".SH SYNOPSIS\n.B {3}\n{4}[\\fIoptions\\fR]\n.SH EXAMPLE\n{5}\n"
      ".SH OPTIONS\nFlags take one dash or two. A boolean that stands alone means true.\n{6}"
      ".SH EXIT STATUS\n0 done; 2 wrong options or input; 1 any other failure; 128 + the signal "
      "after a clean save.\n",
      roff(replaced(program.name, " ", "-")), version(), roff(program.summary), roff(program.name),
      synopsis, roff(program.example), manual_options(set));
}

std::string completion_words(const OptionSet& set) {
  std::string text;
  for (const Option& option : set.options())
    text += fmt::format("{}:{}:{}\n",
                        option.is_positional && has_choices(option) ? "" : "-" + option.name,
                        completed_values(option), option.help);
  return text;
}

}  // namespace onmt
