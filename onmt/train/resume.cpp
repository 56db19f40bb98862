#include "onmt/train/resume.h"

#include <fmt/format.h>

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

struct Change {
  std::string name;
  std::string was;
  std::string is;
};

template <class Options>
std::vector<Change> changes_between(const Options& old_options, const Options& new_options) {
  const auto value_in = [](const Settings& settings, const std::string& name) {
    const auto found = settings.find(name);
    return found == settings.end() ? "its default"
                                   : fmt::to_string(fmt::join(found->second.values, " "));
  };
  const Settings before = to_settings(old_options);
  const Settings after = to_settings(new_options);
  Settings either = before;
  either.insert(after.begin(), after.end());
  std::vector<Change> changes;
  for (const auto& [name, setting] : either)
    if (value_in(before, name) != value_in(after, name))
      changes.push_back({name, value_in(before, name), value_in(after, name)});
  return changes;
}

Architecture inherit_architecture(const Settings& given, const ModelFile& origin) {
  const Architecture stored = origin.architecture();
  const Architecture asked = with_settings(stored, given);
  if (asked.spelled_out() == stored.spelled_out()) return stored;
  const Change change = changes_between(stored, asked).at(0);
  const bool is_configured = given.contains(change.name) && !given.at(change.name).origin.empty();
  throw InputError(
      "'{0}' has -{1} {2}, which cannot change to {3} once there are weights. Leave out {4}, or "
      "start a new run.",
      origin.archive().path(), change.name, change.was, change.is,
      is_configured ? "-config, or its line " + given.at(change.name).origin : "-" + change.name);
}

Recipe inherit_recipe(const Recipe& stored, const Settings& given, const std::string& path) {
  Recipe recipe = with_settings(stored, given);
  // A new limit of one kind replaces the old limit of the other.
  if (given.contains("end_epoch") && !given.contains("train_steps")) recipe.train_steps = 0;
  if (given.contains("train_steps") && !given.contains("end_epoch")) recipe.end_epoch.reset();

  if (given.contains("data") && !given.contains("data_weights") &&
      given.at("data").values.size() != recipe.feed.mixing.data_weights.size())
    recipe.feed.mixing.data_weights.clear();

  for (const auto& [name, was, is] : changes_between(stored, recipe)) {
    if (name == "optim" || name == "param_init")
      throw InputError(
          "'{}' was trained with -{} {}, which cannot change to {} within a run. To start a new "
          "one from its weights, use -train_from alone.",
          path, name, was, is);
    log::info("-{} changes from {} to {}", name, was, is);
  }
  return recipe;
}

// Forgets what no longer holds under the new recipe or data.
TrainingState inherit_state(const ModelFile& checkpoint, const Recipe& before, const Recipe& now,
                            const Corpora& data) {
  TrainingState state = with_settings(TrainingState{}, checkpoint.settings("state"));
  const bool has_same_data = checkpoint.archive().metadata("data") == data.fingerprint();
  const bool has_same_batches = has_same_data && before.seed == now.seed &&
                                changes_between(before.feed.batching, now.feed.batching).empty() &&
                                changes_between(before.feed.mixing, now.feed.mixing).empty();
  if (!has_same_batches && state.position.batches_done > 0)
    log::warning("The data, the seed or the batch size has changed, so epoch {} starts again.",
                 state.position.epoch);
  if (!has_same_batches) state.position = {.epoch = state.position.epoch};
  // A new rate is meant to be the rate, not to be decayed as far as the old one was.
  if (before.schedule.learning_rate != now.schedule.learning_rate) state.schedule.factor = 1;
  const bool has_same_validation =
      checkpoint.archive().metadata("data").starts_with(data.first().fingerprint());
  if (!has_same_validation ||
      before.validation.validation_metric != now.validation.validation_metric) {
    state.best_score = state.last_epoch_score = std::nullopt;
    state.validations_since_best = 0;
  }
  return state;
}

void carry_on(Start& start, const Settings& given, const Corpora& data) {
  const ModelFile& checkpoint = *start.origin;
  const std::string& path = checkpoint.archive().path();
  if (!checkpoint.archive().has_metadata("recipe"))
    throw InputError(
        "'{}' holds weights but no training state. To carry on, name the run's _checkpoint or "
        "_epoch file; to start afresh from these weights, leave out -continue.",
        path);
  if (to_yaml(to_settings(start.options.decoding)) != to_yaml(checkpoint.decoding()))
    log::warning(
        "The new decoding options reach the best model only when a better one is saved. Until "
        "then, give them to onmt-translate.");

  const Archive& archive = checkpoint.archive();
  const std::string precision =
      name_of(start.options.device.fp16 ? Precision::fp16 : start.options.device.precision);
  if (archive.has_metadata("precision") && archive.metadata("precision") != precision)
    log::info("-precision changes from {} to {}", archive.metadata("precision"), precision);
  const Recipe before = with_settings(Recipe{}, checkpoint.settings("recipe"));
  start.options.recipe = inherit_recipe(before, given, path);
  start.state = inherit_state(checkpoint, before, start.options.recipe, data);
  log::info("Continuing '{}' in epoch {}, after {} updates", path, start.state.position.epoch,
            start.state.updates);
}

Codec inherit_codec(const Start& start, const Dataset& data, Side side) {
  const Archive& origin = start.origin->archive();
  Codec known = Codec::load(origin, kSideNames[side]);
  const Codec& wanted = start.codecs[side];
  const VocabularyUpdate update =
      start.options.continues ? VocabularyUpdate::none : start.options.update_vocab;
  if (known.form().frame_size != wanted.form().frame_size)
    throw InputError(
        "'{}' reads frames of {} numbers, and '{}' has {}; 0 means words. Start a new run.",
        origin.path(), known.form().frame_size, data.path(), wanted.form().frame_size);
  if (known.features() != wanted.features() || known.features_lag() != wanted.features_lag())
    throw InputError(
        "'{0}' and '{1}' have different {2} features. Prepare the data with 'onmt-preprocess "
        "-vocab_from {0}'.",
        origin.path(), data.path(), kSideNames[side]);
  if (update != VocabularyUpdate::replace && extends(known, wanted))
    return Codec(known.vocabulary(), known.tokenizer(), {known.features(), known.features_lag()},
                 wanted.form().columns.empty() ? known.form() : wanted.form());
  if (update == VocabularyUpdate::none)
    throw InputError(
        "'{0}' and '{1}' have different {2} vocabularies, so their ids mean different words. "
        "Prepare the data with 'onmt-preprocess -vocab_from {0}', or start a new run from the "
        "model, with -update_vocab and without -continue.",
        origin.path(), data.path(), kSideNames[side]);
  if (!(known.tokenizer() == wanted.tokenizer()))
    log::warning(
        "The data's {} text is split otherwise than the model's was. Only tokens that are spelled "
        "alike carry over.",
        kSideNames[side]);
  return update == VocabularyUpdate::merge ? merged(wanted, known.vocabulary()) : wanted;
}

// -start_epoch and -start_iteration. A run that resumes by itself is past them.
void move_start(Start& start, const Settings& given) {
  if (!given.contains("start_epoch") && !given.contains("start_iteration")) return;
  const TrainOptions& options = start.options;
  if (options.continues && options.start_epoch == 1 && options.start_iteration == 1) return;
  const Index workers = std::ssize(options.device.gpuid);
  start.state.position = {
      .epoch = options.start_epoch,
      .batches_done = (options.start_iteration - 1) * options.recipe.accum_count * workers};
}

std::optional<ModelFile> open_named_origin(const TrainOptions& options) {
  if (options.train_from.empty()) return std::nullopt;
  std::error_code ignored;
  if (options.continues && !std::filesystem::is_regular_file(options.train_from, ignored))
    if (auto checkpoint = RunNames(options.train_from, "").open_checkpoint()) return checkpoint;
  ModelFile file(options.train_from, options.continues ? "checkpoint" : "best");
  refuse_int8(file.archive());
  return file;
}

}  // namespace

Start find_start(const TrainOptions& options, const Settings& given, const Corpora& data,
                 const RunNames& names) {
  Start start{.options = options,
              .codecs = {data.first().source_codec(), data.first().target_codec()}};
  if (options.replay_update > 0)
    start.origin = names.open_checkpoint(options.replay_update - 1);
  else if (options.auto_resume)
    start.origin = names.open_checkpoint();
  const bool resumes = start.origin.has_value();
  if (resumes)
    start.options.continues = true;
  else
    start.origin = open_named_origin(options);
  if (!start.origin) {
    move_start(start, given);
    return start;
  }

  const ModelFile& origin = *start.origin;
  start.options.train_from = origin.archive().path();
  origin.check();
  start.options.architecture = inherit_architecture(given, origin);
  for (const Side side : kSides)
    if (side == kTarget || start.options.architecture.has_encoder())
      start.codecs[side] = inherit_codec(start, data.first(), side);
  start.options.decoding =
      with_settings(with_settings(DecodingOptions{}, origin.decoding()), given);
  if (start.options.continues)
    carry_on(start, given, data);
  else if (given.contains("param_init"))
    log::warning("-param_init is not used: the weights come from '{}'.", origin.archive().path());
  if (!start.options.continues && !given.contains("optim") && !given.contains("learning_rate"))
    log::warning(
        "The default optimiser, SGD at a rate of 1, may undo what '{}' has learned. To fine-tune, "
        "add -optim adam -learning_rate 0.0001.",
        origin.archive().path());
  if (!resumes) move_start(start, given);
  return start;
}

}  // namespace onmt
