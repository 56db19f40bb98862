#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "onmt/base/settings.h"

namespace onmt {

// Rewrites settings from other toolkits' flag names to ours, before they are checked.
class FlagTranslator {
 public:
  using Names = std::initializer_list<std::string_view>;

  // An option that onmt lacks. It is accepted only with the value that changes nothing.
  struct Unsupported {
    std::string_view name;
    std::string_view neutral_value;
  };

  explicit FlagTranslator(Settings given) : settings(std::move(given)) {}

  bool has(std::string_view name) const { return settings.contains(name); }
  // A setting's values, joined by spaces. "true" for a bare flag; empty if it is not given.
  std::string value_of(std::string_view name) const;
  bool is_on(std::string_view name) const;

  // Removes a setting and returns it.
  std::optional<Setting> take(std::string_view name);
  // Replaces the setting `from`, if it is given, by `to` with those values or else with its own.
  void rename(std::string_view from, const std::string& to, std::vector<std::string> values = {});
  void rename_value(std::string_view name, std::string_view from, const std::string& to);
  // Replaces a boolean that is on by `to` with `value`.
  void rename_switch(std::string_view from, const std::string& to, const std::string& value);
  // Keeps a list's first number, which is for words, and moves the rest to `for_features`.
  void split_list(const std::string& name, const std::string& for_features);

  void ignore(Names names, std::string_view why);
  void refuse(std::initializer_list<Unsupported> options, std::string_view advice);
  void refuse_values(std::string_view name, Names values, std::string_view advice) const;

  Settings settings;
  std::vector<std::string> notes;  // Logged later, once the log is configured.
};

}  // namespace onmt
