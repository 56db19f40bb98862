#include "onmt/base/thread_pool.h"

#include <gtest/gtest.h>

#include <chrono>
#include <latch>

#include "onmt/base/error.h"

namespace onmt::testing {
namespace {

TEST(ThreadPool, RunsEachTaskOnceInLoopAfterLoop) {
  for (const Index threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (Index loop = 0; loop < 2000; ++loop) {
      std::vector<int> runs(loop % 23);
      pool.for_each(std::ssize(runs), [&](Index task) { ++runs[task]; });
      ASSERT_EQ(runs, std::vector<int>(runs.size(), 1)) << threads << " threads";
    }
  }
}

TEST(ThreadPool, WakesAllItsThreadsAfterAPause) {
  ThreadPool pool(3);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::latch meeting(3);
  pool.for_each(3, [&](Index) { meeting.arrive_and_wait(); });
  EXPECT_TRUE(meeting.try_wait());
}

TEST(ThreadPool, RethrowsATasksExceptionAndCarriesOn) {
  ThreadPool pool(3);
  const auto fail_once = [](Index task) {
    if (task == 77) throw InputError("bad line");
  };
  EXPECT_THROW(pool.for_each(100, fail_once), InputError);
  std::atomic<Index> sum = 0;
  pool.for_each(100, [&](Index task) { sum += task; });
  EXPECT_EQ(sum, 4950);
}

TEST(ThreadPool, DefaultsToTheUsableCores) {
  EXPECT_GE(usable_cores(), 1);
  EXPECT_EQ(ThreadPool(0).size(), usable_cores());
}

}  // namespace
}  // namespace onmt::testing
