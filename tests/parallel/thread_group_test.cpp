#include "onmt/parallel/workers.h"

#include <gmock/gmock.h>

#include <thread>

#include "onmt/base/error.h"
#include "onmt/parallel/communicator.h"

namespace onmt {
namespace {

TEST(ThreadGroup, GivesEveryWorkerEachRoundsSum) {
  run_thread_group(3, [](ProcessGroup& group) {
    Communicator communicator(group, nullptr);
    for (int round = 0; round < 200; ++round) {
      std::array values = {double(round), double(communicator.rank())};
      communicator.sum(values);
      EXPECT_THAT(values, ::testing::ElementsAre(3 * round, 3));
    }
  });
}

TEST(ThreadGroup, ReleasesTheOthersWhenOneFails) {
  const auto work = [](ProcessGroup& group) {
    if (group.place().rank == 2) throw InputError("the cause");
    group.gather("");
  };
  EXPECT_THAT([&] { run_thread_group(3, work); },
              ::testing::ThrowsMessage<InputError>("the cause"));
}

TEST(WatchdogDeathTest, NamesTheWorkerThatHoldsUpTheRest) {
  const auto work = [](ProcessGroup& group) {
    const std::jthread watchdog = start_watchdog(group, 1);
    if (group.place().rank == 1) std::this_thread::sleep_for(std::chrono::seconds(100));
    Communicator(group, nullptr).barrier();
  };
  EXPECT_EXIT(run_thread_group(3, work), ::testing::ExitedWithCode(1), "s: rank 1 has stalled\\.");
}

}  // namespace
}  // namespace onmt
