// Each component owns a struct of typed options with one describe(OptionSet&):
//
//   v("beam_size", beam_size, "Hypotheses kept per sentence.", at_least(1));
//
// The command line, YAML, -h, the reference page and stored options all follow from it.
#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/base/settings.h"

namespace onmt {

struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool excludes_low = false;
  bool excludes_high = false;
};

inline Range at_least(double low) { return {.low = low}; }
inline Range above(double low) { return {.low = low, .excludes_low = true}; }
inline Range between(double low, double high) { return {.low = low, .high = high}; }
inline Range fraction() { return {.low = 0, .high = 1, .excludes_high = true}; }

template <class Enum>
using Choices = std::vector<std::pair<std::string_view, Enum>>;

struct Option {
  using Words = std::vector<std::string>;

  std::string name;
  std::string help;
  std::string group;
  std::string placeholder;  // "N", "X", "sgd|adam"; empty for a boolean.
  Words default_value;
  Words aliases;
  bool is_required = false;
  bool is_positional = false;
  bool names_model = false;
  std::function<void(const Words&)> set;  // Throws InputError with the cause alone.
  std::function<Words()> get;             // Empty if there is no value.
  std::string prerequisite;               // See needs().
  std::function<bool()> has_prerequisite;

  Option& required();
  Option& positional();  // Also takes the words before the first flag.
  Option& model();       // Its values name models, which may be fetched and converted first.
  Option& alias(std::string other_name);
  // Also accepts a boolean: true, or the bare flag, means `on`; false means `off` or the default.
  Option& as_switch(std::string on, const std::string& off = "");
  // The option has an effect only while `is_met()`, which `what` describes for messages.
  Option& needs(std::string what, std::function<bool()> is_met);
};

// Holds references to the described fields, so they must outlive the set.
class OptionSet {
 public:
  // Starts a heading of the help text.
  void group(std::string title) { group_ = std::move(title); }

  using Text = std::string_view;
  Option& operator()(Text name, bool& field, Text help);
  Option& operator()(Text name, std::string& field, Text help);
  Option& operator()(Text name, std::vector<std::string>& field, Text help);
  Option& operator()(Text name, Index& field, Text help, Range range = {});
  Option& operator()(Text name, double& field, Text help, Range range = {});
  Option& operator()(Text name, std::optional<Index>& field, Text help, Range range = {});
  Option& operator()(Text name, std::optional<double>& field, Text help, Range range = {});
  Option& operator()(Text name, std::vector<Index>& field, Text help, Range range = {});
  Option& operator()(Text name, std::vector<double>& field, Text help, Range range = {});

  template <class Enum>
  Option& operator()(Text name, Enum& field, Text help, const Choices<Enum>& choices) {
    Choices<int> numbered;
    for (const auto& [word, value] : choices) numbered.emplace_back(word, int(value));
    return add_choice(
        name, help, numbered, [&field] { return int(field); },
        [&field](int value) { field = Enum(value); });
  }

  const std::deque<Option>& options() const { return options_; }
  const Option* find(std::string_view name) const;

  // Replaces aliases by names. Refuses an unknown name, and suggests the nearest.
  Settings canonical(const Settings& settings) const;
  // Sets the fields that `settings` names, and skips settings that this set lacks.
  void apply(const Settings& settings) const;
  Settings current() const;
  // Refuses a given option that differs from its default but lacks its prerequisite.
  void refuse_ineffective(const Settings& given) const;

 private:
  Option& add(Option option);
  Option& add_choice(Text name, Text help, const Choices<int>& choices,
                     const std::function<int()>& get, const std::function<void(int)>& set);

  std::deque<Option> options_;
  std::string group_;
};

// OpenNMT's rule: one or two dashes and a letter start a flag, so "-1.5" and "-" are values. Flags
// that `set` lacks are kept, since they may be aliases or another toolkit's.
Settings parse_command_line(const Option::Words& arguments, const OptionSet& set);

// For -h. The required options come first, then those that `main_options` names, with spaces
// between them, and then the rest by group.
std::string options_as_text(const OptionSet& set, std::string_view main_options);

// For the reference page: one table per group.
std::string options_as_markdown(const OptionSet& set, std::string_view main_options);

template <class Options>
Settings to_settings(Options options) {
  OptionSet set;
  options.describe(set);
  return set.current();
}

// Returns a copy of `options` with `settings` applied. Unknown names are skipped.
template <class Options>
Options with_settings(Options options, const Settings& settings) {
  OptionSet set;
  options.describe(set);
  set.apply(settings);
  return options;
}

// Refuses a given option that would have no effect, because its prerequisite is missing.
template <class Options>
void refuse_ineffective_options(const Options& options, const Settings& given) {
  Options described;  // So that the set sees the defaults first.
  OptionSet set;
  described.describe(set);
  described = options;
  set.refuse_ineffective(given);
}

}  // namespace onmt
