#include "onmt/train/fine_tuning.h"

#include <algorithm>
#include <cmath>

#include "onmt/models/weight_sample.h"

namespace onmt {
namespace {

// Adam moves each weight by about the rate, so the rate follows the weights' size. In a larger
// model more such moves add up, so it falls with the root of their number.
double highest_rate(const ModelFile& origin) {
  constexpr double kShareOfWeights = 0.03;
  constexpr double kSmallModel = 3e6;
  const WeightSample sample(origin);
  return kShareOfWeights * sample.root_mean_square() *
         std::min(1.0, std::sqrt(kSmallModel / double(sample.population())));
}

}  // namespace

ChosenValues choose_fine_tuning(const Settings& given, const ModelFile& origin,
                                const CorpusSize& size, Index workers) {
  ChosenValues rule{.name = "fine-tuning",
                    .reason = fmt::format("the run starts from '{}'", origin.archive().path())};
  rule.set("optim", given.contains("weight_decay") ? "adamw" : "adam");
  rule.set("adam_beta2", 0.98);
  rule.set("learning_rate", fmt::format("{:.2g}", std::max(highest_rate(origin), 1e-6)));
  rule.set("decay_method", "linear");
  rule.set("dropout", 0.15);
  if (origin.architecture().translates()) rule.set("dropout_input", true);
  rule.set("max_batch_size", size.pairs < 20'000 ? 32 : 128);

  constexpr double kWantedUpdates = 1000;
  const Recipe batches = with_settings(with_settings(Recipe{}, rule.values), given);
  const double per_epoch = size.updates_per_epoch(batches, workers);
  const Index epochs = std::clamp<Index>(std::llround(kWantedUpdates / per_epoch), 3, 10);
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
  rule.yield_to(given);
  return rule;
}

double share_of_fine_tuning_rate(double perplexity, Index vocabulary_size) {
  constexpr double kUnknownData = 0.8;  // The loss there, as a share of that of guessing.
  constexpr double kMinShare = 0.03;
  const double distance = std::log(perplexity) / std::log(double(vocabulary_size)) / kUnknownData;
  return std::clamp(distance * distance, kMinShare, 1.0);
}

}  // namespace onmt
