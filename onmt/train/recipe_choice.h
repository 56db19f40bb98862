// Chooses the recipe: the option values that onmt-train fills in where the user gives none.
#pragma once

#include <optional>
#include <string>

#include "onmt/train/speed_estimate.h"

namespace onmt {

// The Setting::origin of a value that onmt-train has chosen.
inline constexpr const char* kChosenByOnmt = "(chosen by onmt)";

struct ChosenValues {
  std::string name;
  std::string reason;
  Settings values;
  bool scales_rate = false;  // The first validation decides what share of the rate is used.

  void set(const std::string& option, const auto& value) {
    values[option] = {{fmt::format("{}", value)}, kChosenByOnmt};
  }
  // Drops the values that the user's options replace or conflict with.
  void drop_overridden_by(const Settings& given);
};

// For a new model. The values are empty if the user's options leave no choice. `time_limit` is in
// seconds, and absent under -auto_resume, where it limits one job and not the whole run.
ChosenValues choose_recipe(const Settings& given, const Corpora& data, const CorpusSize& size,
                           const Hardware& hardware, std::optional<double> time_limit);

// For a run that starts from another model's weights; docs/fine-tuning.md has the jobs that it was
// tuned on. The learning rate suits data that the model does not know at all.
ChosenValues choose_fine_tuning(const Settings& given, const ModelFile& model_file,
                                const CorpusSize& size, Index workers);

// The factor on that rate, given the starting model's validation perplexity. A model that already
// fits the data has more to forget, and takes smaller steps.
double fine_tuning_rate_factor(double perplexity, Index vocabulary_size);

}  // namespace onmt
