#include "onmt/base/options.h"

#include <algorithm>
#include <numeric>

#include "onmt/base/error.h"
#include "onmt/base/option_conflict.h"

namespace onmt {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0];
    ++row[0];
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substituted = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string advice_for_unknown(std::string_view name, const std::deque<Option>& options) {
  const auto distance = [&](const Option& option) {
    return option.name.starts_with(name) ? 1 : edit_distance(name, option.name);
  };
  const auto nearest = std::ranges::min_element(options, {}, distance);
  if (nearest != options.end() && distance(*nearest) <= 1 + name.size() / 3)
    return fmt::format("Did you mean '{}'?", nearest->name);
  return "-h lists the options.";
}

}  // namespace

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::positional() {
  is_positional = true;
  return *this;
}

Option& Option::model() {
  names_model = true;
  return *this;
}

Option& Option::alias(std::string other_name) {
  aliases.push_back(std::move(other_name));
  return *this;
}

Option& Option::needs(std::string what, std::function<bool()> is_met) {
  prerequisite = std::move(what);
  has_prerequisite = std::move(is_met);
  return *this;
}

Option& OptionSet::add(Option option) {
  require(find(option.name) == nullptr, "the option {} is described twice", option.name);
  option.group = group_;
  option.default_value = option.get();
  return options_.emplace_back(std::move(option));
}

const Option* OptionSet::find(std::string_view name) const {
  for (const Option& option : options_)
    if (option.name == name || std::ranges::count(option.aliases, name) > 0 ||
        (option.is_positional && name == kPositional))
      return &option;
  return nullptr;
}

Settings OptionSet::canonical(const Settings& settings) const {
  Settings renamed;
  for (const auto& [name, setting] : settings) {
    const Option* option = find(name);
    if (option == nullptr && name == kPositional)
      throw InputError("'{}' follows no option. -h lists the options.", setting.values.at(0));
    if (option == nullptr)
      throw InputError("{} is not an option. {}", display_name(name, setting),
                       advice_for_unknown(name, options_));
    add_setting(renamed, option->name, setting);
  }
  return renamed;
}

void OptionSet::apply(const Settings& settings) const {
  for (const auto& [name, setting] : settings) {
    try {
      if (const Option* option = find(name)) option->set(setting.values);
    } catch (const InputError& cause) {
      throw InputError("{} {}.", display_name(name, setting), cause.what());
    }
  }
}

void OptionSet::refuse_ineffective(const Settings& given) const {
  for (const Option& option : options_)
    if (option.has_prerequisite && given.contains(option.name) &&
        option.get() != option.default_value && !option.has_prerequisite())
      throw OptionConflict({{option.name}},
                           "-{} has no effect without {}. Add that, or leave -{} at its default.",
                           option.name, option.prerequisite, option.name);
}

Settings OptionSet::current() const {
  Settings settings;
  for (const Option& option : options_)
    if (Option::Words values = option.get(); !values.empty())
      settings[option.name].values = std::move(values);
  return settings;
}

}  // namespace onmt
