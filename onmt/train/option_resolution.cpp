#include "onmt/train/option_resolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "onmt/base/installation.h"
#include "onmt/base/log.h"
#include "onmt/base/option_conflict.h"
#include "onmt/train/recipe_choice.h"

namespace onmt {
namespace {

// OpenNMT's scripts often give these options where they have no effect, and must still run.
constexpr std::array kOnlyWarnedOf = {
    "src_word_vec_size", "tgt_word_vec_size",      "brnn_merge", "residual", "global_attention",
    "start_decay_at",    "start_decay_score_delta"};

void check_options(const TrainOptions& options, Settings given, const BySide<Codec>& codecs) {
  const Architecture& a = options.architecture;
  const Recipe& recipe = options.recipe;
  for (const char* name : kOnlyWarnedOf) given.erase(name);
  refuse_ineffective_options(options, given);
  a.check();
  recipe.traits.check(a);
  recipe.validation.check(a, codecs[kTarget]);
  recipe.schedule.check(recipe.optimizer.default_rate(),
                        recipe.last_epoch() > 0 || recipe.train_steps > 0);
  if (a.share_embeddings && !(codecs[kSource].vocabulary() == codecs[kTarget].vocabulary()))
    throw OptionConflict(
        {{"share_embeddings"}},
        "-share_embeddings needs one vocabulary for both sides. Run onmt-preprocess with "
        "-share_vocab, or set -share_embeddings false.");
  if (recipe.loader.bidirectional_epochs > 0 && !(a.translates() && can_reverse(codecs)))
    throw OptionConflict(
        {{"bidirectional_epochs"}},
        "-bidirectional_epochs needs a translation model with one vocabulary for both sides, and "
        "no features or prompts. Run onmt-preprocess with -share_vocab, or leave it out.");
  if (a.translates()) return;
  const Settings usual = to_settings(DecodingOptions{});
  for (const auto& [name, setting] : to_settings(options.decoding))
    if (!usual.contains(name) || usual.at(name).values != setting.values)
      throw OptionConflict(
          {{name}},
          "-beam_size and the other decoding options are for translation. Leave them out.");
}

bool has_model_or_training_flag(const Settings& given) {
  TrainOptions options;
  OptionSet set;
  options.architecture.describe(set);
  options.recipe.describe(set);
  return std::ranges::any_of(given, [&](const auto& entry) {
    return entry.second.origin.empty() && set.find(entry.first) != nullptr;
  });
}

bool is_shipped(const Setting& setting) {
  return setting.origin == kChosenByOnmt || setting.origin.starts_with(recipe_folder());
}

void apply_remedy(Settings& given, const OptionConflict::Remedy& remedy) {
  Setting& setting = given.at(remedy.option);
  log::write(
      setting.origin == kChosenByOnmt ? log::Level::debug : log::Level::info,
      fmt::format("The recipe's -{} {} does not go with the other options or the data, so {}.",
                  remedy.option, fmt::join(setting.values, " "),
                  remedy.value.empty() ? "it is left out" : "it becomes " + remedy.value));
  if (remedy.value.empty())
    given.erase(remedy.option);
  else
    setting.values = {remedy.value};
}

// A recipe's -enc_layers would override the flag -layers, and its Adam rate would not suit SGD.
void drop_values_that_hide_flags(Settings& given) {
  const auto is_flag = [&](const char* name) {
    return given.contains(name) && given.at(name).origin.empty();
  };
  const auto drop = [&](const char* name) {
    if (given.contains(name) && !is_flag(name)) apply_remedy(given, {name});
  };
  if (is_flag("layers")) std::ranges::for_each(std::array{"enc_layers", "dec_layers"}, drop);
  const auto has_rates_like_adam = with_settings(OptimizerOptions{}, given).has_rates_like_adam();
  if (is_flag("optim") && !has_rates_like_adam && given.contains("adam_beta2"))
    drop("learning_rate");
}

void warn_of_ineffective_options(const TrainOptions& options, const Settings& given) {
  for (const char* name : kOnlyWarnedOf) try {
      if (given.contains(name) && !is_shipped(given.at(name)))
        refuse_ineffective_options(options, {{name, given.at(name)}});
    } catch (const InputError& ineffective) {
      log::warning("{}", ineffective.what());
    }
}

}  // namespace

std::vector<OptionChange> changes_between(const Settings& before, const Settings& after) {
  const auto value_in = [](const Settings& settings, const std::string& name) {
    const auto found = settings.find(name);
    return found == settings.end() ? "its default"
                                   : fmt::to_string(fmt::join(found->second.values, " "));
  };
  Settings either = before;
  either.insert(after.begin(), after.end());
  std::vector<OptionChange> changes;
  for (const auto& [name, setting] : either)
    if (value_in(before, name) != value_in(after, name))
      changes.push_back({name, value_in(before, name), value_in(after, name)});
  return changes;
}

TrainOptions resolve_options(const TrainOptions& base, Settings& given,
                             const BySide<Codec>& codecs) {
  drop_values_that_hide_flags(given);
  const bool has_flags = has_model_or_training_flag(given);
  std::set<std::pair<std::string, std::string>> tried;  // So that remedies cannot go in a circle.
  const auto is_open = [&](const OptionConflict::Remedy& remedy) {
    const auto found = given.find(remedy.option);
    if (found == given.end() || found->second.origin.empty()) return false;
    return (has_flags || is_shipped(found->second)) &&
           found->second.values != std::vector{remedy.value} &&
           !tried.contains({remedy.option, remedy.value});
  };

  while (true) {
    TrainOptions options = base;
    options.architecture = with_settings(base.architecture, given);
    options.recipe = with_settings(base.recipe, given);
    options.decoding = with_settings(base.decoding, given);
    try {
      check_options(options, given, codecs);
      warn_of_ineffective_options(options, given);
      return options;
    } catch (const OptionConflict& conflict) {
      const auto remedy = std::ranges::find_if(conflict.remedies(), is_open);
      if (remedy == conflict.remedies().end()) throw;
      tried.insert({remedy->option, remedy->value});
      apply_remedy(given, *remedy);
    }
  }
}

}  // namespace onmt
