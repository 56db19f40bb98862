// Launch limits, errors, and the faults that can be asked for.
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/emulator/self/support.h"

namespace onmt::emulator {
namespace {

__global__ void idle(int /*unused*/) {}

template <class Job>
__global__ void take(Job /*job*/) {}

cudaError_t opt_in(int bytes) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(idle),
                              cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

TEST(EmulatedLaunch, IllegalShapesAreRefused) {
  const Gpu gpu;
  for (const dim3 grid : {dim3(0), dim3(1, 0), dim3(1U << 31), dim3(1, 65536), dim3(1, 1, 65536)})
    EXPECT_EQ(gpu.launch(idle, grid, 1, 0), cudaErrorInvalidConfiguration);
  for (const dim3 block : {dim3(0), dim3(1025), dim3(33, 32), dim3(1, 1, 65)})
    EXPECT_EQ(gpu.launch(idle, 1, block, 0), cudaErrorInvalidConfiguration);
  gpu.run(idle, {1, 65535}, 1, 0);
  gpu.run(idle, 1, {32, 32}, 0);
}

TEST(EmulatedLaunch, TakesFourKibibytesOfArguments) {
  EXPECT_OK(Gpu().launch(take, 1, 1, std::array<char, 4096>{}));
  EXPECT_EQ(Gpu().launch(take, 1, 1, std::array<char, 4097>{}), cudaErrorInvalidValue);
}

TEST(EmulatedLaunch, MuchSharedMemoryNeedsAnOptInOnEachDevice) {
  EXPECT_WITH_SETTING("CAPABILITY", "9.0", [] {
    const Gpu gpu;
    EXPECT_OK(gpu.launch(idle, 1, 1, 0, 48 << 10));
    EXPECT_EQ(gpu.launch(idle, 1, 1, 0, (48 << 10) + 1), cudaErrorInvalidValue);
    EXPECT_EQ(opt_in(228 << 10), cudaErrorInvalidValue);
    EXPECT_OK(opt_in(227 << 10));
    EXPECT_OK(gpu.launch(idle, 1, 1, 0, 227 << 10));
    EXPECT_EQ(Gpu(1).launch(idle, 1, 1, 0, 227 << 10), cudaErrorInvalidValue);
  });
}

TEST(EmulatedLaunch, CooperativeBlocksMustAllBeResident) {
  EXPECT_WITH_SETTING("MULTIPROCESSORS", "3", [] {
    const Gpu gpu;
    int resident = 0;
    EXPECT_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, idle, 64, 48 << 10));
    EXPECT_EQ(resident, 4);
    EXPECT_OK(gpu.launch_together(idle, 12, 64, 0, 48 << 10));
    EXPECT_EQ(gpu.launch_together(idle, 13, 64, 0, 48 << 10), cudaErrorCooperativeLaunchTooLarge);
    EXPECT_EQ(gpu.launch_together(idle, 7, 1024, 0), cudaErrorCooperativeLaunchTooLarge);
  });
}

TEST(EmulatedLaunch, OldDeviceHasNoCooperativeLaunchAndNoOptIn) {
  EXPECT_WITH_SETTING("CAPABILITY", "5.2", [] {
    cudaDeviceProp device{};
    EXPECT_OK(cudaGetDeviceProperties(&device, 0));
    EXPECT_STREQ(device.name, "Emulated GPU");
    EXPECT_EQ(std::pair(device.major, device.minor), std::pair(5, 2));
    EXPECT_EQ(Gpu().launch_together(idle, 1, 1, 0), cudaErrorNotSupported);
    EXPECT_EQ(opt_in(49 << 10), cudaErrorInvalidValue);
  });
}

TEST(EmulatedLaunch, StreamMustBelongToTheCurrentDevice) {
  const Gpu gpu(0);
  EXPECT_OK(cudaSetDevice(1));
  EXPECT_EQ(gpu.launch(idle, 1, 1, 0), cudaErrorInvalidResourceHandle);
}

TEST(EmulatedErrors, LastErrorOutlivesSuccessesUntilItIsRead) {
  EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  EXPECT_OK(cudaSetDevice(0));
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorInvalidDevice");
  EXPECT_OK(cudaGetLastError());
}

TEST(EmulatedErrors, IllegalAddressShowsLateAndSticks) {
  EXPECT_WITH_SETTING("FAULT", "illegal_address", [] {
    const Gpu gpu;
    gpu.run(idle, 1, 1, 0);
    for (int i = 0; i < 400; ++i) EXPECT_OK(gpu.launch(idle, 1, 1, 0));
    EXPECT_EQ(gpu.synchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT_EQ(gpu.launch(idle, 1, 1, 0), cudaErrorIllegalAddress);
  });
}

void expect_no_devices(int driver_version, cudaError_t error) {
  int version = -1;
  int count = -1;
  EXPECT_OK(cudaDriverGetVersion(&version));
  EXPECT_EQ(version, driver_version);
  EXPECT_EQ(cudaGetDeviceCount(&count), error);
  EXPECT_EQ(count, -1);
}

TEST(EmulatedErrors, DriverAndDeviceFaultsShowInTheProbe) {
  constexpr cudaError_t kTooOld = cudaErrorInsufficientDriver;
  EXPECT_WITH_SETTING("FAULT", "no_driver", [] { expect_no_devices(0, kTooOld); });
  EXPECT_WITH_SETTING("FAULT", "old_driver", [] { expect_no_devices(11040, kTooOld); });
  EXPECT_WITH_SETTING("FAULT", "no_device",
                      [] { expect_no_devices(CUDART_VERSION, cudaErrorNoDevice); });
  EXPECT_WITH_SETTING("FAULT", "no_kernel_image", [] {
    EXPECT_EQ(Gpu().launch(idle, 1, 1, 0), cudaErrorNoKernelImageForDevice);
  });
  EXPECT_WITH_SETTING("FAULT", "busy", [] {
    int count = 0;
    EXPECT_OK(cudaGetDeviceCount(&count));
    EXPECT_EQ(cudaSetDevice(0), cudaErrorDevicesUnavailable);
    EXPECT_EQ(cudaFree(nullptr), cudaErrorDevicesUnavailable);
  });
}

// Three additions, captured once and replayed twice, and one more on its own.
float add_seven_times() {
  Gpu gpu;
  float* sum = gpu.copy_of({0});
  gpu.begin_capture();
  for (int i = 0; i < 3; ++i) EXPECT_OK(gpu.launch(add, 1, 1, {sum, 1}));
  cudaGraphExec_t graph = gpu.end_capture();
  for (int i = 0; i < 2; ++i) EXPECT_OK(cudaGraphLaunch(graph, gpu.stream));
  gpu.run(add, 1, 1, {sum, 1});
  return gpu.read(sum, 1)[0];
}

TEST(EmulatedErrors, GraphFaultDropsKernels) {
  EXPECT_WITH_SETTING("FAULT", "graph", [] { EXPECT_EQ(add_seven_times(), 5); });
}

TEST(EmulatorSettings, StatisticsCountCallsOutsideCapture) {
  // A death test's process repeats this line, and must come to the same name.
  setenv("ONMT_TEST_ID", std::to_string(getpid()).c_str(), /*replace=*/0);
  const std::string path = testing::TempDir() + "emulator-counts-" + std::getenv("ONMT_TEST_ID");
  EXPECT_WITH_SETTING("STATS", path.c_str(), [] { EXPECT_EQ(add_seven_times(), 7); });
  std::ifstream file(path);
  const std::string counts = "\n" + std::string(std::istreambuf_iterator<char>(file), {});
  for (const char* line : {"kernel_launches 1", "gemms 0", "graph_launches 2", "captured_nodes 3",
                           "uploads 1", "pageable_uploads 1", "downloads 1", "synchronizations 1",
                           "allocations 1", "launches:N4onmt8emulator4FillE 4"})
    EXPECT_NE(counts.find("\n" + std::string(line) + "\n"), std::string::npos) << line;
  std::filesystem::remove(path);
}

void start_with(const char* name, const char* value) {
  setenv(name, value, 1);
  cudaSetDevice(0);
}

TEST(EmulatorSettings, BadValuesAreNamed) {
  EXPECT_DEATH(start_with("ONMT_EMULATOR_FAULT", "bussy"), "FAULT is 'bussy'; give one of.* busy");
  EXPECT_DEATH(start_with("ONMT_EMULATOR_DEVICES", "0"), "DEVICES is '0'");
  EXPECT_DEATH(start_with("ONMT_EMULATOR_CAPABILITY", "90"), "CAPABILITY is '90'");
  EXPECT_DEATH(start_with("ONMT_EMULATOR_ORDER", "random"), "ORDER is 'random'");
}

}  // namespace
}  // namespace onmt::emulator
