// The values that onmt-train fills in where the user names none.
#pragma once

#include <optional>
#include <string>

#include "onmt/train/speed_estimate.h"

namespace onmt {

// The Setting::origin of those values.
inline constexpr const char* kChosenByOnmt = "(chosen by onmt)";

struct ChosenValues {
  std::string name;
  std::string reason;
  Settings values;

  void set(const std::string& option, const auto& value) {
    values[option] = {{fmt::format("{}", value)}, kChosenByOnmt};
  }
  // Drops the values that the user's own replace, or would not go with.
  void yield_to(const Settings& given);
};

// For a new model. The values are empty where no recipe is picked. `time_limit` is in seconds,
// and absent if it is only one slice of the run.
ChosenValues choose_recipe(const Settings& given, const Corpora& data, const CorpusSize& size,
                           const Hardware& hardware, std::optional<double> time_limit);

}  // namespace onmt
