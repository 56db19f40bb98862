#include "onmt/train/schedule.h"

#include <gmock/gmock.h>

#include "onmt/base/error.h"

namespace onmt {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using Method = ScheduleOptions::Method;
using Trigger = ScheduleOptions::Trigger;

// The rate after each of five epochs, of which the second is worse than the first.
std::vector<double> rates_after_epochs(Trigger trigger, Index start_decay_at) {
  const Schedule schedule(
      {.decay = trigger, .learning_rate_decay = 0.5, .start_decay_at = start_decay_at}, 1, 0);
  Schedule::State state;
  std::vector<double> rates;
  for (Index epoch = 1; epoch <= 5; ++epoch) {
    schedule.end_epoch(epoch, epoch == 1 ? std::nullopt : std::optional(epoch == 2 ? -1.0 : 1.0),
                       state);
    rates.push_back(schedule.rate(100, state));
  }
  return rates;
}

TEST(Schedule, DecaysEveryEpochOnceEitherTriggerHasFired) {
  EXPECT_THAT(rates_after_epochs(Trigger::either, 9), ElementsAre(1, 0.5, 0.25, 0.125, 0.0625));
  EXPECT_EQ(rates_after_epochs(Trigger::either, 1)[0], 0.5);
}

TEST(Schedule, FollowsOneTriggerWhenAsked) {
  EXPECT_THAT(rates_after_epochs(Trigger::epoch_only, 4), ElementsAre(1, 1, 1, 0.5, 0.25));
  EXPECT_THAT(rates_after_epochs(Trigger::score_only, 4), ElementsAre(1, 0.5, 0.5, 0.5, 0.5));
}

TEST(Schedule, WarmsUpAndThenFalls) {
  const auto rate = [](Method method, Index update) {
    return Schedule({.learning_rate = 2, .warmup_steps = 10, .decay_method = method}, 1, 110)
        .rate(update, {});
  };
  EXPECT_THAT(rate(Method::none, 1), DoubleEq(0.2));
  EXPECT_THAT(rate(Method::none, 500), DoubleEq(2));
  EXPECT_THAT(rate(Method::inverse_sqrt, 40), DoubleEq(1));
  EXPECT_THAT(rate(Method::linear, 61), DoubleEq(1));
  EXPECT_NEAR(rate(Method::linear, 110), 0.02, 1e-12);
  EXPECT_THAT(rate(Method::cosine, 61), DoubleEq(1));
  EXPECT_GT(rate(Method::cosine, 110), 0);
}

TEST(Schedule, DoesNotTakeTheWarmUpForTheEnd) {
  const Schedule schedule({.warmup_steps = 100, .min_learning_rate = 0.5}, 1, 0);
  EXPECT_FALSE(schedule.is_below_minimum(1, {}));
  EXPECT_TRUE(schedule.is_below_minimum(101, {.factor = 0.4}));
}

TEST(Schedule, NeedsAnEndToFallTo) {
  EXPECT_THROW(Schedule({.decay_method = Method::linear}, 1, 0), InputError);
}

}  // namespace
}  // namespace onmt
