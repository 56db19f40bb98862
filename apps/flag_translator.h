#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "onmt/base/settings.h"

namespace onmt {

// Rewrites settings from other toolkits' spellings into ours, before they are checked.
class FlagTranslator {
 public:
  using Names = std::initializer_list<std::string_view>;

  // An option that we lack. Giving it its usual value asks for nothing, and so is allowed.
  struct Absent {
    std::string_view name;
    std::string_view usual;
  };

  explicit FlagTranslator(Settings given) : settings(std::move(given)) {}

  bool has(std::string_view name) const { return settings.contains(name); }
  // Its values, with spaces between them; a bare flag is "true". Empty if it is not given.
  std::string value_of(std::string_view name) const;
  bool is_on(std::string_view name) const;

  std::optional<Setting> take(std::string_view name);
  // Replaces the setting `from`, if it is given, by `to` with those values or else with its own.
  void rename(std::string_view from, const std::string& to, std::vector<std::string> values = {});
  void rename_value(std::string_view name, std::string_view from, const std::string& to);
  // A boolean that stands for one value of another option.
  void rename_switch(std::string_view from, const std::string& to, const std::string& value);
  // A list whose first number is the words' and whose others are the features'.
  void split_list(const std::string& name, const std::string& for_features);

  void ignore(Names names, std::string_view why);
  void refuse(std::initializer_list<Absent> options, std::string_view advice);
  void refuse_values(std::string_view name, Names values, std::string_view advice) const;

  Settings settings;
  std::vector<std::string> notes;  // For the log, once there is one.
};

}  // namespace onmt
