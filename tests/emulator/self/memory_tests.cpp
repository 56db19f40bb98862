// Who may touch which memory, and when.
#include <cmath>
#include <set>

#include "tests/emulator/self/support.h"

namespace onmt::emulator {
namespace {

void read_on_host(const volatile float* memory) { std::printf("%f\n", *memory); }

__global__ void load(Fill job) { job.data[0] = job.data[int(job.value)]; }

TEST(EmulatedMemory, StartsAlignedAndFullOfNan) {
  Gpu gpu;
  float* memory = gpu.allocate(7);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % 256, 0U);
  gpu.run(add, 1, 7, {memory, 1});
  for (const float value : gpu.read(memory, 7)) EXPECT_TRUE(std::isnan(value));
  EXPECT_TRUE(std::isnan(*gpu.pin(1)));
}

TEST(EmulatedMemory, HostReadIsCaught) {
  Gpu gpu;
  float* memory = gpu.allocate(1);
  gpu.run(fill, 1, 1, {memory, 1});
  EXPECT_DEATH(read_on_host(memory), "the host touched device memory");
}

// A CPU has at most 15 protection keys, so the last of these devices does without.
void use_a_device_without_a_key() {
  setenv("ONMT_EMULATOR_DEVICES", "20", 1);
  Gpu gpu(19);
  float* memory = gpu.allocate(1);
  gpu.run(fill, 1, 1, {memory, 3});
  std::fprintf(stderr, "read %g\n", gpu.read(memory, 1)[0]);
  read_on_host(memory);
}

TEST(EmulatedMemory, HostReadIsCaughtWithoutProtectionKeys) {
  EXPECT_DEATH(use_a_device_without_a_key(), "read 3\n.*the host touched device memory");
}

TEST(EmulatedMemory, AnotherDevicesPointerIsCaught) {
  Gpu first(0);
  float* memory = first.allocate(1);
  const Gpu second(1);
  EXPECT_DEATH(second.run(fill, 1, 1, {memory, 1}), "another device's memory");
  EXPECT_EQ(cudaMemsetAsync(memory, 0, 4, second.stream), cudaErrorInvalidValue);
}

TEST(EmulatedMemory, HostPointerAmongTheArgumentsIsCaught) {
  Floats on_heap(1);
  float on_stack = 0;
  EXPECT_DEATH(Gpu().run(fill, 1, 1, {on_heap.data(), 1}), "a host pointer at byte 0");
  EXPECT_DEATH(Gpu().run(fill, 1, 1, {&on_stack, 1}), "a host pointer at byte 0");
}

TEST(EmulatedMemory, OverrunByOneElementIsCaught) {
  Gpu gpu;
  EXPECT_DEATH(gpu.run(fill, 1, 8, {gpu.allocate(7), 1}), kOverrun);
  EXPECT_DEATH(gpu.run(add, 1, 8, {gpu.allocate(7), 0}), kOverrun);
  EXPECT_DEATH(gpu.run(fill, 1, 65, {gpu.allocate(64), 1}), kOverrun);
  EXPECT_DEATH(gpu.run(fill, 1, 1, {gpu.allocate(7) - 1, 1}), "before an alloc|use-after-poison");
}

TEST(EmulatedMemory, ReadFarPastTheEndIsCaught) {
  Gpu gpu;
  EXPECT_DEATH(gpu.run(load, 1, 1, {gpu.allocate(7), 5000}), kOverrun);
}

TEST(EmulatedMemory, UseAfterFreeIsCaught) {
  Gpu gpu;
  float* memory = nullptr;
  EXPECT_OK(cudaMalloc(&memory, 4));
  EXPECT_OK(cudaFree(memory));
  gpu.allocate(1);
  EXPECT_DEATH(gpu.run(fill, 1, 1, {memory, 1}), "freed memory");
  EXPECT_EQ(cudaFree(memory), cudaErrorInvalidValue);
}

TEST(EmulatedMemory, FreedAddressesAreReused) {
  std::set<void*> addresses;
  for (int i = 0; i < 1000; ++i) {
    void* memory = nullptr;
    EXPECT_OK(cudaMalloc(&memory, 1000));
    EXPECT_OK(cudaFree(memory));
    addresses.insert(memory);
  }
  EXPECT_LT(addresses.size(), 200U);
}

TEST(EmulatedMemory, RunsOutAndRecovers) {
  EXPECT_WITH_SETTING("MEMORY_MIB", "3", [] {
    void* first = nullptr;
    void* second = nullptr;
    std::size_t free = 0;
    std::size_t total = 0;
    EXPECT_OK(cudaMalloc(&first, 2 << 20));
    EXPECT_OK(cudaMemGetInfo(&free, &total));
    EXPECT_EQ(std::pair(free >> 20, total >> 20), std::pair(1UL, 3UL));
    EXPECT_EQ(cudaMalloc(&second, 2 << 20), cudaErrorMemoryAllocation);
    EXPECT_OK(cudaFree(first));
    EXPECT_OK(cudaMalloc(&second, 2 << 20));
  });
}

TEST(EmulatedMemory, CopyOutOfBoundsOrTheWrongWayIsRefused) {
  Gpu gpu;
  float* device = gpu.allocate(4);
  Floats host(8);
  EXPECT_EQ(gpu.upload(device, host.data(), 5), cudaErrorInvalidValue);
  EXPECT_EQ(gpu.upload(device, gpu.pin(3), 4), cudaErrorInvalidValue);
  EXPECT_EQ(gpu.upload(host.data(), device, 4), cudaErrorInvalidValue);
  EXPECT_EQ(gpu.download(device, device, 4), cudaErrorInvalidValue);
}

}  // namespace
}  // namespace onmt::emulator
