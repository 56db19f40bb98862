// Lazy streams, events and graphs.
#include <cmath>

#include "tests/emulator/self/support.h"

namespace onmt::emulator {
namespace {

cudaEvent_t recorded_event(const Gpu& gpu) {
  cudaEvent_t event = nullptr;
  EXPECT_OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  EXPECT_OK(cudaEventRecord(event, gpu.stream));
  return event;
}

TEST(EmulatedStream, PinnedDownloadArrivesOnlyWithASynchronisation) {
  Gpu gpu;
  float* pinned = gpu.pin(1);
  EXPECT_OK(gpu.download(pinned, gpu.copy_of({3}), 1));
  EXPECT_TRUE(std::isnan(*pinned));
  EXPECT_OK(gpu.synchronize());
  EXPECT_EQ(*pinned, 3);
}

TEST(EmulatedStream, OnlyAPinnedBufferRewrittenTooEarlyGivesWrongData) {
  Gpu gpu;
  float* device = gpu.allocate(2);
  float* pinned = gpu.pin(1);
  float pageable = *pinned = 1;
  EXPECT_OK(gpu.upload(device, pinned, 1));
  EXPECT_OK(gpu.upload(device + 1, &pageable, 1));
  *pinned = pageable = 2;
  EXPECT_EQ(gpu.read(device, 2), (Floats{pageable, 1}));
}

TEST(EmulatedStream, EventWaitsForEarlierWorkAlone) {
  Gpu gpu;
  float* pinned = gpu.pin(2);
  const float* device = gpu.copy_of({3});
  EXPECT_OK(gpu.download(pinned, device, 1));
  cudaEvent_t event = recorded_event(gpu);
  EXPECT_OK(gpu.download(pinned + 1, device, 1));
  EXPECT_OK(cudaEventSynchronize(event));
  EXPECT_EQ(pinned[0], 3);
  EXPECT_TRUE(std::isnan(pinned[1]));
  EXPECT_OK(cudaEventDestroy(event));
  EXPECT_EQ(cudaEventSynchronize(event), cudaErrorInvalidResourceHandle);
}

TEST(EmulatedStream, DefaultStreamIsCaught) {
  EXPECT_DEATH(cudaStreamSynchronize(nullptr), "default stream");
}

TEST(EmulatedGraph, CapturedWorkRunsOnlyWhenReplayed) {
  Gpu gpu;
  float* sum = gpu.copy_of({0});
  gpu.begin_capture();
  EXPECT_OK(gpu.launch(add, 1, 1, {sum, 1}));
  cudaGraphExec_t graph = gpu.end_capture();
  EXPECT_EQ(gpu.read(sum, 1), Floats{0});
  EXPECT_OK(cudaGraphLaunch(graph, gpu.stream));
  EXPECT_OK(cudaGraphLaunch(graph, gpu.stream));
  EXPECT_OK(cudaGraphExecDestroy(graph));  // Launches already queued still run.
  EXPECT_EQ(gpu.read(sum, 1), Floats{2});
  EXPECT_EQ(cudaGraphLaunch(graph, gpu.stream), cudaErrorInvalidValue);
}

TEST(EmulatedGraph, FreezesArgumentsButNotPinnedMemory) {
  Gpu gpu;
  float* pinned = gpu.pin(1);
  Fill job{gpu.allocate(1), 1};
  void* arguments[] = {&job};
  gpu.begin_capture();
  EXPECT_OK(gpu.upload(job.data, pinned, 1));
  EXPECT_OK(cudaLaunchKernel(add, 1, 1, arguments, 0, gpu.stream));
  cudaGraphExec_t graph = gpu.end_capture();
  job.value = 2;
  *pinned = 10;
  EXPECT_OK(cudaGraphLaunch(graph, gpu.stream));
  EXPECT_EQ(gpu.read(job.data, 1), Floats{11});
}

class EmulatedCapture : public testing::Test {
 protected:
  void SetUp() override { gpu.begin_capture(); }

  // The capture takes no more work and gives no graph, but the stream is usable after it.
  void expect_invalidated_by(cudaError_t result,
                             cudaError_t expected = cudaErrorStreamCaptureUnsupported) {
    EXPECT_EQ(result, expected);
    EXPECT_EQ(gpu.launch(fill, 1, 1, {device, 1}), cudaErrorStreamCaptureInvalidated);
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(gpu.stream, &graph), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(graph, nullptr);
    gpu.run(fill, 1, 1, {device, 2});
    EXPECT_EQ(gpu.read(device, 1), Floats{2});
  }

  Gpu gpu;
  float* device = gpu.allocate(1);
  float* pinned = gpu.pin(1);
  cudaEvent_t earlier_event = recorded_event(gpu);
  float pageable = 0;
  void* memory = nullptr;
};

TEST_F(EmulatedCapture, ForbidsAllocation) { expect_invalidated_by(cudaMalloc(&memory, 4)); }

TEST_F(EmulatedCapture, ForbidsFreeing) { expect_invalidated_by(cudaFree(device)); }

TEST_F(EmulatedCapture, ForbidsPinning) { expect_invalidated_by(cudaHostAlloc(&memory, 4, 0)); }

TEST_F(EmulatedCapture, ForbidsUnpinning) { expect_invalidated_by(cudaFreeHost(pinned)); }

TEST_F(EmulatedCapture, ForbidsWaitingForAStream) { expect_invalidated_by(gpu.synchronize()); }

TEST_F(EmulatedCapture, ForbidsWaitingForAnEarlierEvent) {
  expect_invalidated_by(cudaEventSynchronize(earlier_event));
}

TEST_F(EmulatedCapture, ForbidsWaitingForACapturedEvent) {
  expect_invalidated_by(cudaEventSynchronize(recorded_event(gpu)), cudaErrorCapturedEvent);
}

TEST_F(EmulatedCapture, ForbidsPageableUploads) {
  expect_invalidated_by(gpu.upload(device, &pageable, 1));
}

TEST_F(EmulatedCapture, ForbidsPageableDownloads) {
  expect_invalidated_by(gpu.download(&pageable, device, 1));
}

TEST_F(EmulatedCapture, ForbidsLaunchingAGraph) {
  cudaGraphExec_t graph = gpu.end_capture();
  gpu.begin_capture();
  expect_invalidated_by(cudaGraphLaunch(graph, gpu.stream));
}

TEST_F(EmulatedCapture, BeginsAndEndsOnlyOnce) {
  EXPECT_EQ(cudaStreamBeginCapture(gpu.stream, cudaStreamCaptureModeThreadLocal),
            cudaErrorIllegalState);
  gpu.end_capture();
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(gpu.stream, &graph), cudaErrorIllegalState);
}

}  // namespace
}  // namespace onmt::emulator
