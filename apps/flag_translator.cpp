#include "apps/flag_translator.h"

#include <fmt/format.h>

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

std::string normalized_value(std::string_view value) {
  std::string text = to_lower(value);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text == "0" ? "false" : text == "1" ? "true" : text;
}

}  // namespace

std::string FlagTranslator::value_of(std::string_view name) const {
  const auto found = settings.find(name);
  if (found == settings.end()) return "";
  return found->second.values.empty() ? "true"
                                      : fmt::to_string(fmt::join(found->second.values, " "));
}

bool FlagTranslator::is_on(std::string_view name) const {
  const std::string value = normalized_value(value_of(name));
  if (value.empty() || value == "false" || value == "no") return false;
  if (value == "true" || value == "yes") return true;
  throw InputError("{} needs true or false, not '{}'.",
                   display_name(name, settings.find(name)->second), value);
}

std::optional<Setting> FlagTranslator::take(std::string_view name) {
  const auto found = settings.find(name);
  if (found == settings.end()) return std::nullopt;
  return std::move(settings.extract(found).mapped());
}

void FlagTranslator::rename(std::string_view from, const std::string& to,
                            std::vector<std::string> values) {
  std::optional<Setting> setting = take(from);
  if (!setting) return;
  if (!values.empty()) setting->values = std::move(values);
  if (value_of(to) != fmt::to_string(fmt::join(setting->values, " ")) || !has(to))
    add_setting(settings, to, *setting);
}

void FlagTranslator::rename_value(std::string_view name, std::string_view from,
                                  const std::string& to) {
  if (to_lower(value_of(name)) == from) settings.find(name)->second.values = {to};
}

void FlagTranslator::rename_switch(std::string_view from, const std::string& to,
                                   const std::string& value) {
  if (is_on(from)) rename(from, to, {value});
  take(from);
}

void FlagTranslator::split_list(const std::string& name, const std::string& for_features) {
  std::vector<std::string> numbers;
  for_each_part(replaced(value_of(name), ",", " "), ' ',
                [&](std::string_view number) { numbers.emplace_back(number); });
  if (numbers.size() < 2) return;
  Setting& setting = settings.at(name);
  setting.values = {numbers[0]};
  add_setting(settings, for_features, {{numbers.begin() + 1, numbers.end()}, setting.origin});
}

void FlagTranslator::ignore(Names names, std::string_view why) {
  for (const std::string_view name : names)
    if (const auto setting = take(name))
      notes.push_back(fmt::format("{} is ignored: {}.", display_name(name, *setting), why));
}

void FlagTranslator::refuse(std::initializer_list<Unsupported> options, std::string_view advice) {
  for (const auto& [name, neutral_value] : options) {
    const bool is_neutral = normalized_value(value_of(name)) == normalized_value(neutral_value);
    if (const auto setting = take(name); setting && !is_neutral)
      throw InputError("{} is not in onmt. {}", display_name(name, *setting), advice);
  }
}

void FlagTranslator::refuse_values(std::string_view name, Names values,
                                   std::string_view advice) const {
  if (std::ranges::count(values, to_lower(value_of(name))) > 0)
    throw InputError("{} cannot be {} in onmt. {}", display_name(name, settings.find(name)->second),
                     value_of(name), advice);
}

}  // namespace onmt
