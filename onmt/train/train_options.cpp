#include "onmt/train/train_options.h"

#include <fmt/format.h>

#include "onmt/base/log.h"

namespace onmt {
namespace {

std::string value_in(const Settings& settings, const std::string& name) {
  const auto found = settings.find(name);
  return found == settings.end() ? "its default"
                                 : fmt::to_string(fmt::join(found->second.values, " "));
}

// Calls changed(name, old value, new value).
template <class Options, class Visit>
void for_each_change(const Options& old_options, const Options& new_options, Visit changed) {
  const Settings before = to_settings(old_options);
  const Settings after = to_settings(new_options);
  for (const auto& [name, setting] : after)
    if (value_in(before, name) != value_in(after, name))
      changed(name, value_in(before, name), value_in(after, name));
}

Recipe inherit_recipe(const Settings& given, const ModelFile& origin) {
  const std::string& path = origin.archive().path();
  if (!origin.archive().has_metadata("recipe"))
    throw InputError(
        "'{}' holds weights but no training state. To carry on, name the run's _checkpoint or "
        "_epoch file; to start afresh from these weights, leave out -continue.",
        path);
  const Recipe stored = with_settings(Recipe{}, origin.settings("recipe"));
  Recipe recipe = with_settings(stored, given);
  // A new limit of one kind replaces the old limit of the other.
  if (given.contains("end_epoch") && !given.contains("train_steps")) recipe.train_steps = 0;
  if (given.contains("train_steps") && !given.contains("end_epoch")) recipe.end_epoch.reset();

  for_each_change(stored, recipe, [&](const auto& name, const auto& was, const auto& is) {
    if (name == "optim" || name == "param_init")
      throw InputError(
          "'{}' was trained with -{} {}, which -continue cannot change to {}. Leave out one or the "
          "other.",
          path, name, was, is);
    log::info("-{} changes from {} to {}", name, was, is);
  });
  return recipe;
}

}  // namespace

void Recipe::describe(OptionSet& v) {
  v.group("Training");
  v("end_epoch", end_epoch, "The last epoch: 13, unless -train_steps is given. 0 sets no limit.",
    between(0, 1e9))
      .alias("epochs")
      .common();
  v("train_steps", train_steps, "Stop after this many updates; 0 sets no limit.", at_least(0));
  v("accum_count", accum_count, "Batches whose gradients make one update.", between(1, 1e6));
  v("seed", seed, "Decides the initial weights, the order of the data, and dropout.");
  v("param_init", param_init, "Initial weights are uniform within this range; 0 uses Glorot's.",
    at_least(0));
  v("save_every", save_every, "Updates between checkpoints within an epoch; 0 saves none.",
    at_least(0));
  v("save_every_epochs", save_every_epochs, "Epochs between the files that are kept; 0 keeps none.",
    at_least(0));
  v("report_every", report_every, "Updates between progress lines.", at_least(1));
  batching.describe(v);
  regularization.describe(v);
  optimizer.describe(v);
  average.describe(v);
  schedule.describe(v);
  validation.describe(v);
}

void TrainOptions::describe(OptionSet& v) {
  v.group("Files");
  v("data", data, "What onmt-preprocess wrote: X-train.onmt, or just X.").required();
  v("save_model", save_model, "The prefix of the model files.").required();
  v("train_from", train_from, "Start from this model's architecture and weights.");
  v("continue", continues, "Also restore its options, optimiser and place in the data.")
      .needs("-train_from", [this] { return !train_from.empty(); });
  v("overwrite", overwrite, "Replace the files of an earlier run with this -save_model.");
  architecture.describe(v);
  recipe.describe(v);
  decoding.describe(v);
  device.describe(v);
  device.describe_graphs(v);
}

TrainOptions inherit_options(const TrainOptions& options, const Settings& given,
                             const ModelFile& origin) {
  TrainOptions inherited = options;
  inherited.architecture = origin.architecture();
  inherited.train_from = origin.archive().path();
  const Architecture asked = with_settings(inherited.architecture, given);
  if (asked.spelled_out() != inherited.architecture.spelled_out())
    for_each_change(inherited.architecture, asked,
                    [&](const auto& name, const auto& was, const auto& is) {
                      throw InputError(
                          "'{0}' has -{1} {2}, which cannot change to {3} once there are weights. "
                          "Leave out -{1}, or -train_from.",
                          origin.archive().path(), name, was, is);
                    });
  inherited.decoding = with_settings(with_settings(DecodingOptions{}, origin.decoding()), given);
  if (options.continues && to_yaml(to_settings(inherited.decoding)) != to_yaml(origin.decoding()))
    log::warning(
        "The new decoding options reach the best model only when a better one is saved. Until "
        "then, give them to onmt-translate.");
  if (options.continues)
    inherited.recipe = inherit_recipe(given, origin);
  else if (given.contains("param_init"))
    log::warning("-param_init is not used: the weights come from '{}'.", origin.archive().path());
  return inherited;
}

}  // namespace onmt
