#include "onmt/train/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "onmt/base/option_conflict.h"
#include "onmt/train/optimizer.h"

namespace onmt {

using Method = ScheduleOptions::Method;
using Trigger = ScheduleOptions::Trigger;

void ScheduleOptions::describe(OptionSet& v) {
  const auto by_epoch = [this] { return decay_method == Method::by_epoch; };
  v.group("Learning rate");
  v("learning_rate", learning_rate,
    fmt::format("The highest rate. By default {}.", default_rates_in_words()), above(0));
  v("warmup_steps", warmup_steps, "Updates over which the rate rises from zero.", at_least(0));
  v("decay_method", decay_method,
    "How the rate falls: after epochs, as in OpenNMT; not at all; with the inverse square root of "
    "the updates; or "
    "to zero at the run's end.",
    Choices<Method>{{"default", Method::by_epoch},
                    {"none", Method::none},
                    {"inverse_sqrt", Method::inverse_sqrt},
                    {"linear", Method::linear},
                    {"cosine", Method::cosine}});
  v("decay", decay,
    "When to decay: after every epoch once -start_decay_at or -start_decay_score_delta has been "
    "met, or only after epochs that meet the former (epoch_only) or the latter (score_only).",
    Choices<Trigger>{{"default", Trigger::either},
                     {"epoch_only", Trigger::epoch_only},
                     {"score_only", Trigger::score_only}})
      .needs("-decay_method default", by_epoch);
  v("learning_rate_decay", learning_rate_decay, "What each decay multiplies the rate by.",
    Range{.low = 0, .high = 1, .excludes_low = true})
      .needs("-decay_method default", by_epoch);
  v("start_decay_at", start_decay_at, "Decay the learning rate from the end of this epoch on.",
    at_least(0))
      .needs("-decay_method default, and -decay default or epoch_only",
             [=, this] { return by_epoch() && decay != Trigger::score_only; });
  v("start_decay_score_delta", start_decay_score_delta,
    "Decay the learning rate when an epoch improves the validation score by less than this.")
      .needs("-decay_method default, and -decay default or score_only",
             [=, this] { return by_epoch() && decay != Trigger::epoch_only; });
  v("min_learning_rate", min_learning_rate, "Stop once the rate has fallen below this.",
    at_least(0))
      .needs("a -decay_method", [this] { return decay_method != Method::none; });
}

void ScheduleOptions::check(double default_rate, bool has_end) const {
  if ((decay_method == Method::linear || decay_method == Method::cosine) && !has_end)
    throw OptionConflict(
        {{"decay_method", "inverse_sqrt"}},
        "This -decay_method reaches zero at the run's end, and the run has none. Set -end_epoch or "
        "-train_steps.");
  if (decay_method == Method::inverse_sqrt && warmup_steps == 0)
    throw OptionConflict(
        {{"decay_method", "none"}},
        "-decay_method inverse_sqrt falls from the end of the warm-up. Set -warmup_steps, say to "
        "4000.");
  if (const double peak = learning_rate.value_or(default_rate); min_learning_rate > peak)
    throw OptionConflict({{"min_learning_rate"}},
                         "-min_learning_rate {} is above the learning rate, {}. Lower it.",
                         min_learning_rate, peak);
}

Schedule::Schedule(const ScheduleOptions& options, double default_rate, Index last_update)
    : options_(options),
      peak_(options.learning_rate.value_or(default_rate)),
      last_update_(last_update) {
  options.check(default_rate, last_update != 0);
}

double Schedule::rate(Index update, const State& state) const {
  const auto warmup = double(options_.warmup_steps);
  const double peak = peak_ * state.factor;
  if (double(update) <= warmup) return peak * double(update) / warmup;

  // Just short of 1 at the last update, which should still do something.
  const double done =
      std::min((double(update) - 1 - warmup) / std::max(double(last_update_) - warmup, 1.0), 1.0);
  switch (options_.decay_method) {
    case Method::inverse_sqrt:
      return peak * std::sqrt(warmup / double(update));
    case Method::linear:
      return peak * (1 - done);
    case Method::cosine:
      return peak * (1 + std::cos(std::numbers::pi * done)) / 2;
    default:
      return peak;
  }
}

void Schedule::end_epoch(Index epoch, std::optional<double> gain, State& state) const {
  if (options_.decay_method != Method::by_epoch) return;
  const bool is_late = epoch >= options_.start_decay_at;
  const bool has_stalled = gain && *gain < options_.start_decay_score_delta;
  if (options_.decay == Trigger::either)
    state.is_decaying = state.is_decaying || is_late || has_stalled;
  else
    state.is_decaying = options_.decay == Trigger::epoch_only ? is_late : has_stalled;
  if (state.is_decaying) state.factor *= options_.learning_rate_decay;
}

bool Schedule::is_below_minimum(Index update, const State& state) const {
  return update > options_.warmup_steps && rate(update, state) < options_.min_learning_rate;
}

}  // namespace onmt
