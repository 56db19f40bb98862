// Kernel launches and their limits.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "tests/emulator/machine/architecture.h"
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"
#include "tests/emulator/threads/launch.h"

namespace onmt::emulator {
namespace {

bool has_kernel_image() { return settings().fault != Fault::no_kernel_image; }

std::size_t shared_limit(const void* kernel) {
  const auto& limits = machine().device().shared_limits;
  const auto found = limits.find(kernel);
  return found == limits.end() ? kDefaultSharedBytes : found->second;
}

bool fits(dim3 size, dim3 limit) {
  return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z && volume(size) > 0;
}

cudaError_t check_limits(const Kernel& kernel, const Geometry& geometry) {
  if (!fits(geometry.grid, {INT32_MAX, 65535, 65535}) || !fits(geometry.block, {1024, 1024, 64}) ||
      volume(geometry.block) > kMaxBlockThreads)
    return cudaErrorInvalidConfiguration;
  if (geometry.shared_bytes > shared_limit(kernel.address)) return cudaErrorInvalidValue;
  if (!geometry.cooperative) return cudaSuccess;

  if (!architecture().has_cooperative_launch()) return cudaErrorNotSupported;
  const Index room = Index(settings().multiprocessors) *
                     architecture().resident_blocks(volume(geometry.block), geometry.shared_bytes);
  return volume(geometry.grid) <= room ? cudaSuccess : cudaErrorCooperativeLaunchTooLarge;
}

// Whether a word is the address of pageable memory that the host has used. Heaps, stacks and
// libraries lie in a range that sizes and pairs of small numbers hardly ever reach.
bool is_pageable_address(std::uintptr_t word) {
  if (word < 0x5000'0000'0000 || word >= std::uintptr_t{1} << 48) return false;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* page = reinterpret_cast<void*>(word - word % getpagesize());
  if (machine().pinned.near(page) != nullptr) return false;
  for (const Device& device : machine().devices)
    if (device.memory.heap().near(page) != nullptr) return false;
  unsigned char residence = 0;
  return mincore(page, 1, &residence) == 0 && (residence & 1) != 0;
}

// An emulated kernel could follow a host pointer and nobody would notice, so look for them here.
void refuse_host_pointers(std::span<const std::byte> arguments) {
  std::uintptr_t word = 0;
  for (std::size_t offset = 0; offset + sizeof word <= arguments.size(); offset += sizeof word) {
    std::memcpy(&word, &arguments[offset], sizeof word);
    if (is_pageable_address(word))
      defect("a host pointer at byte ", offset, " of a kernel's ", arguments.size(),
             " bytes of arguments");
  }
}

// A matrix is a device address that is followed by its rows, its columns and its stride.
Index largest_matrix_in(std::span<const std::byte> arguments) {
  struct {
    const void* data;
    Index rows, cols, stride;
  } matrix{};
  Index largest = 0;
  for (std::size_t offset = 0; offset + sizeof matrix <= arguments.size();
       offset += sizeof(Index)) {
    std::memcpy(&matrix, &arguments[offset], sizeof matrix);
    if (matrix.rows > 0 && matrix.rows < INT32_MAX && matrix.cols > 0 &&
        matrix.cols <= matrix.stride && matrix.stride < INT32_MAX &&
        machine().device().memory.heap().holds(matrix.data, 1))
      largest = std::max(largest, matrix.rows * matrix.cols);
  }
  return largest;
}

void count_launch(const Launch& launch) {
  Statistics::OfKernel& own = statistics.by_kernel[launch.kernel.name];
  ++own.launches;
  own.blocks += volume(launch.geometry.grid);
  if (volume(launch.geometry.grid) < settings().multiprocessors &&
      largest_matrix_in(launch.arguments) > 250'000)
    ++statistics.narrow_launches;
}

void run_and_count_loads(const Launch& launch) {
  const std::int64_t before = statistics.wide_load_bytes;
  run(launch);
  if (statistics.wide_load_bytes > before)
    statistics.by_kernel[launch.kernel.name].wide_load_bytes += statistics.wide_load_bytes - before;
}

}  // namespace

cudaError_t launch(const Kernel& kernel, const Geometry& geometry,
                   std::span<const std::byte> arguments, cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    if (!has_kernel_image()) return cudaErrorNoKernelImageForDevice;
    if (queue.device() != Machine::current) return cudaErrorInvalidResourceHandle;
    if (arguments.size() > kMaxArgumentBytes) return cudaErrorInvalidValue;
    if (const cudaError_t error = check_limits(kernel, geometry)) return error;
    if (settings().fault == Fault::failed_rank && Machine::current == 1 &&
        statistics.all_reduces > 0)
      return cudaErrorLaunchOutOfResources;
    refuse_host_pointers(arguments);

    if (geometry.cooperative && !queue.is_capturing()) ++statistics.cooperative_launches;
    Launch checked{kernel, geometry, {arguments.begin(), arguments.end()}};
    if (!settings().statistics_file.empty()) count_launch(checked);
    return queue.submit({[checked = std::move(checked)] { run_and_count_loads(checked); }, true},
                        statistics.kernel_launches);
  });
}

}  // namespace onmt::emulator

using namespace onmt::emulator;

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize)
    defect("function attribute ", int(attr), " is not emulated");
  return with_context([&] {
    if (!has_kernel_image()) return cudaErrorNoKernelImageForDevice;
    if (value < 0 || std::size_t(value) > architecture().max_shared_bytes())
      return cudaErrorInvalidValue;
    machine().device().shared_limits[func] = value;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, const void* func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned /*flags*/) {
  return with_context([&] {
    if (!has_kernel_image()) return cudaErrorNoKernelImageForDevice;
    if (blockSize <= 0) return cudaErrorInvalidValue;
    const bool can_launch = blockSize <= kMaxBlockThreads && dynamicSMemSize <= shared_limit(func);
    *numBlocks = can_launch ? architecture().resident_blocks(blockSize, dynamicSMemSize) : 0;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func,
                                                          int blockSize, size_t dynamicSMemSize) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      numBlocks, func, blockSize, dynamicSMemSize, cudaOccupancyDefault);
}
