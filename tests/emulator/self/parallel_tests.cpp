// Several host threads, waits between streams, and NCCL.
#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "tests/emulator/self/support.h"

#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

namespace onmt::emulator {
namespace {

template <class Body>
void on_two_threads(Body body) {
  const std::jthread other(body, 1);
  body(0);
}

void hand_over(const Gpu& from, const Gpu& to) {
  cudaEvent_t event = nullptr;
  EXPECT_OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  EXPECT_OK(cudaEventRecord(event, from.stream));
  EXPECT_OK(cudaStreamWaitEvent(to.stream, event, 0));
  EXPECT_OK(cudaEventRecord(event, to.stream));  // The wait keeps the earlier record.
  EXPECT_OK(cudaEventDestroy(event));
}

__global__ void add_through_shared(Fill job) {
  __shared__ float values[2];
  values[threadIdx.x] = job.value;
  __syncthreads();
  job.data[threadIdx.x] += values[1 - threadIdx.x];
}

TEST(EmulatedHostThreads, RunKernelsSideBySide) {
  on_two_threads([](int device) {
    Gpu gpu(device);
    float* sums = gpu.copy_of({0, 0});
    for (int i = 0; i < 500; ++i) gpu.run(add_through_shared, 1, 2, {sums, float(device + 1)});
    EXPECT_EQ(gpu.read(sums, 2), Floats(2, 500 * (device + 1)));
  });
}

TEST(EmulatedHostThreads, KeepTheirOwnDeviceErrorAndCapture) {
  Gpu gpu;
  float* value = gpu.allocate(1);
  gpu.begin_capture();
  std::thread([] {
    Gpu other(1);
    other.run(fill, 1, 1, {other.allocate(1), 1});
    EXPECT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  }).join();
  EXPECT_OK(gpu.launch(fill, 1, 1, {value, 2}));
  EXPECT_OK(cudaGraphLaunch(gpu.end_capture(), gpu.stream));
  EXPECT_EQ(gpu.read(value, 1), Floats{2});

  std::thread([] { cudaSetDevice(-1); }).join();
  EXPECT_OK(cudaGetLastError());
}

TEST(EmulatedStream, WaitsForTheWorkBeforeAnEventAlone) {
  Gpu first;
  const Gpu second;
  float* value = first.copy_of({1});
  hand_over(first, second);
  EXPECT_OK(first.launch(add, 1, 1, {value, 1}));
  EXPECT_EQ(second.read(value, 1), Floats{1});
}

#if __has_include(<nccl.h>)
ncclUniqueId new_id() {
  ncclUniqueId id;
  EXPECT_EQ(ncclGetUniqueId(&id), ncclSuccess);
  return id;
}

void expect_late_sum(const ncclUniqueId& id, int rank, int device,
                     std::latch* both_have_allocated = nullptr,
                     std::latch* both_have_read = nullptr) {
  constexpr std::size_t kCount = 100'000;  // More than the ranks exchange at once.
  Gpu gpu(device);
  const Gpu side(device);
  ncclComm_t comm = nullptr;
  ASSERT_EQ(ncclCommInitRank(&comm, 2, id, rank), ncclSuccess);
  float* values = gpu.copy_of(Floats(kCount, rank + 1));
  const auto sum = [&](std::size_t count) {
    return ncclAllReduce(values, values, count, ncclFloat, ncclSum, comm, side.stream);
  };
  if (both_have_allocated != nullptr) both_have_allocated->arrive_and_wait();
  hand_over(gpu, side);
  EXPECT_EQ(sum(kCount + 1), ncclInvalidArgument);
  EXPECT_EQ(sum(kCount), ncclSuccess);
  EXPECT_EQ(gpu.read(values, kCount), Floats(kCount, rank + 1));
  // A thread that frees its memory would make the other's pending work run.
  if (both_have_read != nullptr) both_have_read->arrive_and_wait();
  hand_over(side, gpu);
  EXPECT_EQ(gpu.read(values, kCount), Floats(kCount, 3));
  EXPECT_EQ(ncclCommDestroy(comm), ncclSuccess);
}

TEST(EmulatedNccl, SumOfThreadsArrivesOnlyWithAWait) {
  std::latch both_have_allocated(2), both_have_read(2);
  on_two_threads([&, id = new_id()](int rank) {
    expect_late_sum(id, rank, rank, &both_have_allocated, &both_have_read);
  });
}

TEST(EmulatedNccl, SumOfProcessesArrivesOnlyWithAWait) {
  const ncclUniqueId id = new_id();
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  expect_late_sum(id, int(child == 0), 0);
  if (child == 0) _exit(int(HasFailure()));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// Rank 1 joins, and never starts the sum that rank 0 starts.
template <class Body>
void with_a_lone_sum(Body body) {
  const ncclUniqueId id = new_id();
  ncclComm_t own = nullptr, other = nullptr;
  Gpu gpu;
  float* value = gpu.copy_of({1});
  on_two_threads([&](int rank) {
    EXPECT_OK(cudaSetDevice(rank));
    EXPECT_EQ(ncclCommInitRank(rank == 0 ? &own : &other, 2, id, rank), ncclSuccess);
  });
  EXPECT_EQ(ncclAllReduce(value, value, 1, ncclFloat, ncclSum, own, gpu.stream), ncclSuccess);
  body(gpu, own, other);
}

TEST(EmulatedNccl, ASumStaysPendingUntilItIsAborted) {
  with_a_lone_sum([](const Gpu& gpu, ncclComm_t own, ncclComm_t other) {
    EXPECT_EQ(cudaStreamQuery(gpu.stream), cudaErrorNotReady);
    EXPECT_EQ(ncclCommAbort(other), ncclSuccess);
    for (ncclResult_t late = ncclSuccess; late != ncclRemoteError;)
      ncclCommGetAsyncError(own, &late);
    EXPECT_EQ(cudaStreamQuery(gpu.stream), cudaErrorNotReady);
    EXPECT_EQ(ncclCommAbort(own), ncclSuccess);
    EXPECT_OK(cudaStreamQuery(gpu.stream));
    cudaGetLastError();
  });
}

TEST(EmulatedNcclDeathTest, AllocatingBesideALoneSumStops) {
  EXPECT_DEATH(with_a_lone_sum([](Gpu& gpu, auto, auto) { gpu.allocate(1); }), "can deadlock");
}

TEST(EmulatedNccl, RefusesTwoRanksOnOneDevice) {
  on_two_threads([id = new_id()](int rank) {
    const Gpu gpu;
    ncclComm_t comm = nullptr;
    EXPECT_EQ(ncclCommInitRank(&comm, 2, id, rank), ncclInvalidUsage);
  });
}
#endif

}  // namespace
}  // namespace onmt::emulator
