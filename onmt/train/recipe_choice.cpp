#include "onmt/train/recipe_choice.h"

#include <embedded/recipe_multi30k_transformer.h>
#include <embedded/recipe_quick.h>
#include <embedded/recipe_transformer_medium.h>
#include <embedded/recipe_transformer_small.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "onmt/models/weight_sample.h"
#include "onmt/report/formatting.h"

namespace onmt {
namespace {

using OptionNames = std::initializer_list<const char*>;

// Thresholds in target tokens, for the table of recipes in docs/training.md.
constexpr double kLargeCorpus = 2e6;
constexpr double kMinCorpusForTransformer = 3e5;
constexpr double kMinTrainingOfSmall = 5e7;
constexpr double kMinTrainingOfMedium = 3e8;

constexpr Index kLargeModel = 50'000'000;  // In weights.

// The first of `names` that is given, or null.
const char* first_given(const Settings& given, OptionNames names) {
  const auto* found =
      std::ranges::find_if(names, [&](const char* name) { return given.contains(name); });
  return found == names.end() ? nullptr : *found;
}

// If the options or the data leave no choice: the name of the recipe that applies, and why.
std::optional<ChosenValues> explicit_recipe(const Settings& given, const Dataset& data) {
  const OptionNames of_layers = {
      "encoder_type",      "decoder_type",      "rnn_type", "layers",
      "enc_layers",        "dec_layers",        "rnn_size", "word_vec_size",
      "src_word_vec_size", "tgt_word_vec_size", "heads",    "transformer_ff",
      "brnn_merge",        "residual"};
  for (const char* name : of_layers)
    if (given.contains(name) && !given.at(name).origin.empty()) {
      const std::string& origin = given.at(name).origin;
      return ChosenValues{std::filesystem::path(origin.substr(0, origin.rfind(':'))).stem(),
                          given.contains("config") ? "-config names it" : "the model is a student"};
    }
  if (const char* name = first_given(given, of_layers))
    return ChosenValues{"opennmt", fmt::format("-{} is given", name)};
  if (!with_settings(Architecture{}, given).translates())
    return ChosenValues{"opennmt", "the model does not translate"};
  for (const Codec& codec : data.codecs())
    if (!codec.tokenizer().has_subwords() || !codec.features().empty())
      return ChosenValues{"opennmt", "the data is words, or has features"};
  return std::nullopt;
}

class RecipeChooser {
 public:
  RecipeChooser(const Settings& given, const Corpora& data, const CorpusSize& size,
                const Hardware& hardware, std::optional<double> time_limit)
      : given_(given), data_(data), size_(size), hardware_(hardware), time_limit_(time_limit) {}

  ChosenValues choose() const {
    if (const char* name = first_given(given_, {"bridge", "attention", "global_attention",
                                                "input_feed", "dropout_type", "rnn_grad_clip"}))
      return adapted(quick(), fmt::format("-{} is for recurrent layers", name));

    const std::string corpus = fmt::format("{} pairs", as_count(size_.pairs));
    if (size_.target_tokens < kLargeCorpus) {
      const ChosenValues transformer =
          read("multi30k-transformer", embedded::recipe_multi30k_transformer);
      if (needs_transformer())
        return adapted(transformer,
                       corpus + " are a small corpus, and an option is for Transformers");
      if (time_limit_ && size_.target_tokens >= kMinCorpusForTransformer &&
          affordable_epochs(transformer) >= double(options_of(transformer).recipe.last_epoch()))
        return adapted(
            transformer,
            corpus + " are a small corpus, and -time_limit leaves time for a Transformer");
      return adapted(quick(), corpus + " are a small corpus");
    }

    const auto affords = [&](const ChosenValues& recipe, double tokens) {
      return affordable_epochs(recipe) * size_.target_tokens >= tokens;
    };
    const std::string large = corpus + " are a large corpus";
    if (!time_limit_)
      return hardware_.is_gpu ? adapted(medium(), large + ", on a GPU")
                              : adapted(small(), large + ", on a CPU");
    if (affords(medium(), kMinTrainingOfMedium))
      return adapted(medium(), large + ", and -time_limit leaves time for a larger model");
    if (affords(small(), kMinTrainingOfSmall) || needs_transformer())
      return adapted(small(), large + ", and -time_limit is too short for a larger model");
    return adapted(quick(), large + ", but -time_limit is too short for a Transformer");
  }

 private:
  ChosenValues read(const std::string& name, std::string_view yaml) const {
    ChosenValues recipe{.name = name, .values = parse_yaml(std::string(yaml), name)};
    for (auto& [option, setting] : recipe.values) setting.origin = kChosenByOnmt;
    if (!data_.first().shares_vocabulary()) recipe.values.erase("share_embeddings");
    return recipe;
  }

  bool needs_transformer() const {
    const TrainOptions asked = with_settings(TrainOptions{}, given_);
    TransformerSpec variant = asked.architecture.transformer;
    // OpenNMT-py's recurrent configs say position_encoding: false.
    if (variant.positions.kind == PositionSpec::Kind::none) variant.positions = {};
    return asked.recipe.traits.attention_dropout + asked.recipe.traits.activation_dropout > 0 ||
           variant != TransformerSpec{};
  }

  TrainOptions options_of(const ChosenValues& recipe) const {
    return with_settings(TrainOptions{}, recipe.values);
  }

  double affordable_epochs(const ChosenValues& recipe) const {
    if (!time_limit_) return INFINITY;
    return *time_limit_ /
           seconds_per_epoch(options_of(recipe), data_.first().codecs(), size_, hardware_);
  }

  // On a CPU, a large output layer would be most of a small model's work.
  void sample_large_vocabulary(ChosenValues& recipe) const {
    constexpr Index kCandidates = 2048;
    if (!hardware_.is_gpu && data_.first().target_codec().vocabulary().size() > 3 * kCandidates)
      recipe.set("sample_vocab", kCandidates);
  }

  void set_epochs(ChosenValues& recipe, double tokens, Index least, Index most) const {
    recipe.set("end_epoch",
               std::clamp<Index>(std::llround(tokens / size_.target_tokens), least, most));
  }

  // A smaller corpus gets more epochs of smaller batches, so that there are still enough updates.
  ChosenValues quick() const {
    ChosenValues recipe = read("quick", embedded::recipe_quick);
    if (size_.pairs < 10'000) recipe.set("max_batch_size", 32);
    if (size_.longer_side_tokens > 20.0 * double(size_.pairs)) recipe.set("max_tokens", 1500);
    set_epochs(recipe, 3.3e6, 6, 20);
    sample_large_vocabulary(recipe);
    return recipe;
  }

  ChosenValues small() const {
    ChosenValues recipe = read("transformer-small", embedded::recipe_transformer_small);
    set_epochs(recipe, 1.5e8, 1, 20);
    sample_large_vocabulary(recipe);
    return recipe;
  }

  ChosenValues medium() const {
    ChosenValues recipe = read("transformer-medium", embedded::recipe_transformer_medium);
    set_epochs(recipe, 1e9, 2, 30);
    if (size_.target_tokens < 2e7) recipe.set("dropout", 0.2);
    return recipe;
  }

  // A run that sees each pair hardly more than once cannot overfit, and needs all the updates that
  // it can get.
  void adapt_to_short_run(ChosenValues& recipe, double epochs) const {
    if (epochs < 2 && !first_given(given_, {"dropout_input", "dropout_type"})) {
      recipe.set("dropout", 0);
      recipe.values.erase("dropout_input");
    }
    if (!time_limit_ || epochs >= 2) return;

    constexpr double kWantedUpdates = 10'000;
    constexpr Index kMinTokens = 1000;
    const TrainOptions usual = options_of(recipe);
    const auto tokens =
        Index(epochs * size_.longer_side_tokens / kWantedUpdates / double(hardware_.workers));
    const Index max_tokens = std::max(usual.recipe.loader.batching.max_tokens, kMinTokens);
    recipe.set("max_tokens", std::clamp(round_up(tokens, 100), kMinTokens, max_tokens));
    if (size_.target_tokens < kLargeCorpus) return;
    recipe.set("max_batch_size", 256);
    recipe.set("learning_rate", std::min(*usual.recipe.schedule.learning_rate, 0.005));
    recipe.set("block_ngram_repeat", 4);  // Such a model often repeats itself.
  }

  ChosenValues adapted(ChosenValues recipe, std::string reason) const {
    recipe.reason = std::move(reason);
    const auto planned = double(options_of(recipe).recipe.last_epoch());
    const double epochs = std::min(planned, affordable_epochs(recipe));
    if (!first_given(given_, {"end_epoch", "train_steps"})) adapt_to_short_run(recipe, epochs);
    if (size_.longest_target > DecodingOptions{}.max_sent_length)
      recipe.set("max_sent_length", 2 * size_.longest_target);
    recipe.drop_overridden_by(given_);

    const Recipe run = with_settings(options_of(recipe), given_).recipe;
    const double by_epochs = std::min(double(run.last_epoch()), affordable_epochs(recipe)) *
                             size_.updates_per_epoch(run, hardware_.workers);
    const double updates = run.train_steps > 0 ? double(run.train_steps) : by_epochs;
    if (updates > 0 && updates < 5.0 * double(run.schedule.warmup_steps))
      recipe.set("warmup_steps", Index(updates / 5));
    return recipe;
  }

  const Settings& given_;
  const Corpora& data_;
  const CorpusSize& size_;
  const Hardware& hardware_;
  std::optional<double> time_limit_;
};

// The highest rate for fine-tuning. Adam moves each weight by about the rate, so the rate is
// proportional to the weights' size. It falls with the square root of their number.
double highest_rate(const ModelFile& model_file) {
  constexpr double kShareOfWeights = 0.03;
  constexpr double kSmallModel = 3e6;
  const WeightSample sample(model_file);
  return kShareOfWeights * sample.root_mean_square() *
         std::min(1.0, std::sqrt(kSmallModel / double(sample.population())));
}

}  // namespace

void ChosenValues::drop_overridden_by(const Settings& given) {
  const auto drop = [this](OptionNames names) {
    for (const char* name : names) values.erase(name);
  };
  if (given.contains("train_steps")) drop({"end_epoch"});
  if (first_given(given,
                  {"decay", "learning_rate_decay", "start_decay_at", "start_decay_score_delta"}))
    drop({"decay_method"});
  if (given.contains("optim") && !with_settings(OptimizerOptions{}, given).has_rates_like_adam())
    drop({"learning_rate"});
  if (given.contains("length_norm")) drop({"length_penalty"});
}

ChosenValues choose_recipe(const Settings& given, const Corpora& data, const CorpusSize& size,
                           const Hardware& hardware, std::optional<double> time_limit) {
  if (const auto settled = explicit_recipe(given, data.first())) return *settled;
  return RecipeChooser(given, data, size, hardware, time_limit).choose();
}

ChosenValues choose_fine_tuning(const Settings& given, const ModelFile& model_file,
                                const CorpusSize& size, Index workers) {
  ChosenValues rule{.name = "fine-tuning",
                    .reason = fmt::format("the run starts from '{}'", model_file.archive().path())};
  rule.set("optim", given.contains("weight_decay") ? "adamw" : "adam");
  rule.set("adam_beta2", 0.98);
  rule.set("learning_rate", fmt::format("{:.2g}", std::max(highest_rate(model_file), 1e-6)));
  rule.set("decay_method", "linear");
  rule.set("dropout", 0.15);
  if (model_file.architecture().translates()) rule.set("dropout_input", true);
  rule.set("max_batch_size", size.pairs < 20'000 ? 32 : 128);

  const bool has_adapters = with_settings(model_file.architecture(), given).has_adapters();
  const bool is_large =
      model_file.weight_count() > kLargeModel && model_file.architecture().has_transformer();
  rule.scales_rate = !has_adapters;
  if (has_adapters) rule.set("learning_rate", 0.002);
  if (is_large) {
    rule.set("dropout", 0.05);
    rule.values.erase("dropout_input");
    rule.set("max_tokens", 1000);
    rule.set("save_every_epochs", 0);
  }

  const double wanted_updates = is_large ? 200 : 1000;
  const Recipe batches = with_settings(with_settings(Recipe{}, rule.values), given);
  const double per_epoch = size.updates_per_epoch(batches, workers);
  const Index epochs = std::clamp<Index>(std::llround(wanted_updates / per_epoch), 3, 10);
  rule.set("end_epoch", epochs);
  const bool has_own_end = given.contains("end_epoch") || given.contains("train_steps");
  if (!has_own_end) rule.set("early_stopping", 4);
  if (constexpr Index kLongEpoch = 2000; per_epoch > kLongEpoch)
    rule.set("valid_steps", kLongEpoch);

  const double updates =
      batches.train_steps > 0
          ? double(batches.train_steps)
          : per_epoch * double(batches.end_epoch.value_or(0) > 0 ? *batches.end_epoch : epochs);
  rule.set("warmup_steps", std::clamp<Index>(Index(updates / 10), 1, 500));
  rule.drop_overridden_by(given);
  return rule;
}

double fine_tuning_rate_factor(double perplexity, Index vocabulary_size) {
  constexpr double kUnknownData = 0.8;  // Loss on unfamiliar data, relative to uniform guessing.
  constexpr double kMinShare = 0.03;
  const double distance = std::log(perplexity) / std::log(double(vocabulary_size)) / kUnknownData;
  return std::clamp(distance * distance, kMinShare, 1.0);
}

}  // namespace onmt
