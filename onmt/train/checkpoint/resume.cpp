#include "onmt/train/checkpoint/resume.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/base/option_conflict.h"
#include "onmt/report/formatting.h"
#include "onmt/train/inherited_codecs.h"
#include "onmt/train/new_rows.h"
#include "onmt/train/option_resolution.h"
#include "onmt/train/recipe_choice.h"
#include "onmt/train/start_check.h"

namespace onmt {
namespace {

// A new run may add adapters to a model that has none.
Architecture inherit_architecture(const Settings& given, const ModelFile& model_file,
                                  bool continues) {
  Architecture stored = model_file.architecture();
  const Architecture asked = with_settings(stored, given);
  Index& rank = stored.transformer.linear.lora_rank;
  if (!continues && rank == 0) rank = asked.transformer.linear.lora_rank;
  if (!continues && rank != asked.transformer.linear.lora_rank)
    throw InputError(
        "'{0}' has adapters of rank {1}. Leave out -lora_rank to train those, or first run "
        "'onmt-model merge {0}'.",
        model_file.archive().path(), rank);
  if (asked.canonical() == stored.canonical()) return stored;
  const OptionChange change = changes_between(to_settings(stored), to_settings(asked)).at(0);
  const bool is_configured = given.contains(change.name) && !given.at(change.name).origin.empty();
  throw InputError(
      "'{0}' has -{1} {2}, which cannot change to {3} once there are weights. Leave out {4}, or "
      "start a new run.",
      model_file.archive().path(), change.name, change.was, change.is,
      is_configured ? "-config, or its line " + given.at(change.name).origin : "-" + change.name);
}

Recipe inherit_recipe(const Recipe& stored, const Settings& given, const std::string& path) {
  Recipe recipe = with_settings(stored, given);
  // A new -end_epoch replaces a stored -train_steps, and the reverse.
  if (given.contains("end_epoch") && !given.contains("train_steps")) recipe.train_steps = 0;
  if (given.contains("train_steps") && !given.contains("end_epoch")) recipe.end_epoch.reset();

  if (given.contains("data") && !given.contains("data_weights") &&
      given.at("data").values.size() != recipe.loader.mixing.data_weights.size())
    recipe.loader.mixing.data_weights.clear();

  for (const auto& [name, was, is] : changes_between(to_settings(stored), to_settings(recipe))) {
    if (name == "optim" || name == "param_init")
      throw InputError(
          "'{}' was trained with -{} {}, which cannot change to {} within a run. To start a new "
          "one from its weights, use -train_from alone.",
          path, name, was, is);
    log::info("-{} changes from {} to {}", name, was, is);
  }
  return recipe;
}

// Restores the checkpoint's state, without what no longer holds under the new recipe or data.
void restore_state(Start& start, const Corpora& data) {
  const ModelFile& checkpoint = *start.model_file;
  const Recipe before = with_settings(Recipe{}, checkpoint.settings("recipe"));
  const Recipe& now = start.options.recipe;
  const auto is_unchanged = [](const auto& was, const auto& is) {
    return changes_between(to_settings(was), to_settings(is)).empty();
  };
  TrainingState& state = start.state;
  state = with_settings(TrainingState{}, checkpoint.settings("state"));
  const std::string& stored_data = checkpoint.archive().metadata("data");
  const bool has_same_batches = stored_data == data.fingerprint() && before.seed == now.seed &&
                                is_unchanged(before.loader.batching, now.loader.batching) &&
                                is_unchanged(before.loader.mixing, now.loader.mixing);
  if (!has_same_batches && state.position.batches_done > 0)
    log::warning("The data, the seed or the batch size has changed, so epoch {} starts again.",
                 state.position.epoch);
  if (!has_same_batches) state.position = {.epoch = state.position.epoch};
  // A new -learning_rate applies in full, without the decay that the old rate had reached.
  if (before.schedule.learning_rate != now.schedule.learning_rate) state.schedule.factor = 1;
  if (!stored_data.starts_with(data.first().fingerprint()) ||
      before.validation.validation_metric != now.validation.validation_metric) {
    state.best_score.reset();
    state.last_epoch_score.reset();
    state.validations_since_best = 0;
  }
  log::info("Continuing '{}' in epoch {}, after {} updates", checkpoint.archive().path(),
            state.position.epoch, state.updates);
}

void require_training_state(const ModelFile& checkpoint) {
  if (!checkpoint.archive().has_metadata("recipe"))
    throw InputError(
        "'{}' holds weights but no training state. To continue the run, name the run's _checkpoint "
        "or _epoch file; to start a new run from these weights, leave out -continue.",
        checkpoint.archive().path());
}

// Unless -precision is given, a run keeps its stored precision if the device supports it.
void inherit_precision(DeviceOptions& device, const Archive& checkpoint) {
  const std::string stored =
      checkpoint.has_metadata("precision") ? checkpoint.metadata("precision") : "fp32";
  if (device.fp16 || device.precision != Precision::automatic) {
    if (const std::string now = name_of(device.fp16 ? Precision::fp16 : device.precision);
        now != stored)
      log::info("-precision changes from {} to {}", stored, now);
    return;
  }
  const Precision own = with_settings(DeviceOptions{}, {{"precision", {{stored}}}}).precision;
  if (device.can_use(own))
    device.precision = own;
  else
    log::info("-precision changes from {} to auto, on another kind of device", stored);
}

// Each fast path rounds in its own way, so a run keeps to those that it began with, unless the user
// chooses again.
void inherit_fast_paths(Start& start, const Archive& checkpoint, const Settings& given) {
  DeviceOptions& device = start.options.device;
  if (!device.wants_gpu() || !checkpoint.has_metadata("fast_paths") ||
      given.contains("skip_paths") ||
      checkpoint.metadata("precision") != name_of(device.fp16 ? Precision::fp16 : device.precision))
    return;
  const std::string stored = checkpoint.metadata("fast_paths");
  if (!given.contains("cuda_graphs") && !given.contains("persistent_rnn"))
    start.fast_paths = stored;
  for (const FastPath& path : kFastPaths)
    if (stored.find(fmt::format(" {} ", path.name)) == std::string::npos &&
        !given.contains(path.name))
      device.skip_paths.emplace_back(path.name);
  log::info("The run keeps to the fast paths that it began with:{}-skip_paths none allows all",
            stored == " " ? " none; " : stored.substr(0, stored.size() - 1) + "; ");
}

void continue_run(Start& start, const Settings& given, const Corpora& data) {
  const ModelFile& checkpoint = *start.model_file;
  if (to_yaml(to_settings(start.options.decoding)) != to_yaml(checkpoint.decoding()))
    log::warning(
        "The new decoding options reach the best model only when a better one is saved. Until "
        "then, give them to onmt-translate.");

  inherit_precision(start.options.device, checkpoint.archive());
  inherit_fast_paths(start, checkpoint.archive(), given);
  const Recipe before = with_settings(Recipe{}, checkpoint.settings("recipe"));
  start.options.recipe = inherit_recipe(before, given, checkpoint.archive().path());
  restore_state(start, data);
  start.has_new_data = checkpoint.archive().metadata("data") != data.fingerprint();
}

// Applies -start_epoch and -start_iteration. A run under -auto_resume applies them only once.
void move_start(Start& start, const Settings& given) {
  if (!given.contains("start_epoch") && !given.contains("start_iteration")) return;
  const TrainOptions& options = start.options;
  if (options.continues && options.start_epoch == 1 && options.start_iteration == 1) return;
  const Index workers = std::ssize(options.device.gpuid);
  start.state.position = {
      .epoch = options.start_epoch,
      .batches_done = (options.start_iteration - 1) * options.recipe.accum_count * workers};
}

std::optional<ModelFile> open_train_from(const TrainOptions& options) {
  if (options.train_from.empty()) return std::nullopt;
  std::error_code ignored;
  if (options.continues && !std::filesystem::is_regular_file(options.train_from, ignored))
    if (auto checkpoint = RunNames(options.train_from, "").open_checkpoint()) return checkpoint;
  return ModelFile(options.train_from, options.continues ? "checkpoint" : "best");
}

// Only the first data set must stay the same, since it holds the validation pairs.
void refuse_other_data(const ModelFile& checkpoint, const Corpora& data, const RunNames& names) {
  if (!checkpoint.archive().metadata("data").starts_with(data.first().fingerprint()))
    throw InputError(
        "'{0}' was trained on other data, or '{1}' has been prepared again since. To continue that "
        "run with this data, add '-train_from {2} -continue'. To fine-tune it, give "
        "'-train_from {2}' and another -save_model.",
        checkpoint.archive().path(), data.first().path(), names.prefix());
}

// Applies the user's options on top of the stored options, or of the defaults.
void apply_given(Start& start, Settings& given) {
  const std::optional<ModelFile>& file = start.model_file;
  TrainOptions base = start.options;
  base.architecture = file ? file->architecture() : Architecture{};
  base.decoding = file ? with_settings(DecodingOptions{}, file->decoding()) : DecodingOptions{};
  base.recipe =
      file && base.continues ? with_settings(Recipe{}, file->settings("recipe")) : Recipe{};
  try {
    start.options = resolve_options(base, given, start.codecs);
  } catch (const OptionConflict&) {
    // If the conflict comes from a change to the stored architecture, report that change instead.
    if (file) inherit_architecture(given, *file, base.continues);
    throw;
  }
  if (file) start.options.architecture = inherit_architecture(given, *file, base.continues);
}

void use_codecs_of_model(Start& start, const Settings& given, Corpora& data) {
  const bool is_new_run = !start.options.continues;
  start.codecs = inherit_codecs(*start.model_file, data,
                                is_new_run ? start.options.update_vocab : VocabularyUpdate::none,
                                /*may_grow=*/is_new_run && !given.contains("update_vocab"));
  if (!data.can_recode(start.codecs))
    throw InputError("The data sets do not all fit '{0}'. Prepare them with '-vocab_from {0}'.",
                     start.model_file->archive().path());
  if (!(start.codecs[kTarget].tokenizer() == data.first().target_codec().tokenizer()))
    log::info("The data is split again, as the model splits text");
  data.recode(start.codecs);
}

void log_choice(const ChosenValues& chosen, const Start& start, const CorpusSize& size,
                const Hardware& hardware, std::optional<double> time_limit) {
  log::info("Recipe: {}, because {}", chosen.name, chosen.reason);

  const Recipe& recipe = start.options.recipe;
  double epochs = recipe.last_epoch() > 0 ? double(recipe.last_epoch()) : INFINITY;
  if (recipe.train_steps > 0)
    epochs = std::min(
        epochs, double(recipe.train_steps) / size.updates_per_epoch(recipe, hardware.workers));
  if (!std::isfinite(epochs)) return;
  const double seconds = epochs * seconds_per_epoch(start.options, start.codecs, size, hardware);
  if (start.fits_time_limit && seconds > *time_limit)
    log::info("Estimated time: {}, all of -time_limit, for about {:.2g} epochs",
              as_duration(*time_limit), epochs * *time_limit / seconds);
  else
    log::info("Estimated time: about {}, for {:.3g} epochs", as_duration(seconds), epochs);
}

// Chooses a recipe, unless the user's options amount to one.
void start_new_run(Start& start, Settings& given, const Corpora& data,
                   std::optional<double> time_limit) {
  if (!start.model_file && start.options.architecture.has_adapters())
    throw InputError("-lora_rank adapts a trained model. Name one with -train_from.");
  if (start.options.auto_resume) time_limit.reset();
  const CorpusSize size(data);
  const Hardware hardware(start.options.device);
  const ChosenValues chosen =
      start.model_file ? choose_fine_tuning(given, *start.model_file, size, hardware.workers)
                       : choose_recipe(given, data, size, hardware, time_limit);
  const auto is_chosen = [&](const char* name) {
    return chosen.values.contains(name) && !given.contains(name);
  };
  start.scales_rate = chosen.scales_rate && is_chosen("learning_rate");
  start.fits_time_limit = time_limit && is_chosen("end_epoch") && is_chosen("decay_method");
  given.insert(chosen.values.begin(), chosen.values.end());
  apply_given(start, given);
  check_start(start, data);
  log_choice(chosen, start, size, hardware, time_limit);
}

}  // namespace

Start find_start(const TrainOptions& options, Settings given, Corpora& data, const RunNames& names,
                 std::optional<double> time_limit) {
  Start start{.options = options, .codecs = data.first().codecs()};
  if (options.replay_update > 0)
    start.model_file = names.open_checkpoint(options.replay_update - 1);
  else if (options.auto_resume)
    start.model_file = names.open_checkpoint();
  const bool resumes = start.model_file.has_value();
  if (resumes && !options.continues) refuse_other_data(*start.model_file, data, names);
  if (resumes)
    start.options.continues = true;
  else
    start.model_file = open_train_from(options);

  if (start.model_file) {
    start.options.train_from = start.model_file->archive().path();
    start.model_file->check();
    if (start.options.continues) require_training_state(*start.model_file);
    use_codecs_of_model(start, given, data);
  }
  if (start.model_file && start.options.continues) {
    apply_given(start, given);
    continue_run(start, given, data);
    check_start(start, data);
  } else {
    if (start.model_file && given.contains("param_init"))
      log::warning("-param_init is not used: the weights come from '{}'.",
                   start.options.train_from);
    start_new_run(start, given, data, time_limit);
  }
  if (!resumes) move_start(start, given);
  choose_new_rows(start);
  return start;
}

Start at_latest_checkpoint(const Start& first, const Corpora& data, const RunNames& names) {
  Start start = first;
  std::optional<ModelFile> checkpoint = names.open_checkpoint();
  if (!checkpoint) return start;
  start.model_file = std::move(checkpoint);
  start.options.continues = true;
  start.options.train_from = start.model_file->archive().path();
  restore_state(start, data);
  return start;
}

}  // namespace onmt
