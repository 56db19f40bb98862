#include "onmt/parallel/thread_team.h"

#include <gmock/gmock.h>

#include <thread>

#include "onmt/base/error.h"
#include "onmt/parallel/communicator.h"
#include "onmt/parallel/watchdog.h"

namespace onmt {
namespace {

TEST(ThreadTeam, GivesEveryWorkerEachRoundsSum) {
  run_thread_team(3, [](Team& team) {
    Communicator communicator(team, nullptr);
    for (int round = 0; round < 200; ++round) {
      std::array values = {double(round), double(communicator.rank())};
      communicator.sum(values);
      EXPECT_THAT(values, ::testing::ElementsAre(3 * round, 3));
    }
  });
}

TEST(ThreadTeam, ReleasesTheOthersWhenOneFails) {
  const auto work = [](Team& team) {
    if (team.place().rank == 2) throw InputError("the cause");
    team.gather("");
  };
  EXPECT_THAT([&] { run_thread_team(3, work); }, ::testing::ThrowsMessage<InputError>("the cause"));
}

TEST(WatchdogDeathTest, NamesTheWorkerThatHoldsUpTheRest) {
  const auto work = [](Team& team) {
    const Watchdog watchdog(team, 1);
    if (team.place().rank == 1) std::this_thread::sleep_for(std::chrono::seconds(100));
    Communicator(team, nullptr).barrier();
  };
  EXPECT_EXIT(run_thread_team(3, work), ::testing::ExitedWithCode(1), "s: rank 1 has stalled\\.");
}

}  // namespace
}  // namespace onmt
