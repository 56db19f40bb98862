#include "tests/emulator/threads/shared_memory.h"

#include <link.h>

#include <algorithm>

#include "tests/emulator/machine/allocation.h"
#include "tests/emulator/machine/defect.h"

namespace onmt::emulator {
namespace {

constexpr std::size_t kCanaryBytes = 256;

std::span<std::byte> thread_locals_of(const dl_phdr_info& module) {
  for (const auto& header : std::span(module.dlpi_phdr, module.dlpi_phnum))
    if (header.p_type == PT_TLS && module.dlpi_tls_data != nullptr)
      return {static_cast<std::byte*>(module.dlpi_tls_data), header.p_memsz};
  return {};
}

std::span<std::byte> thread_locals_around(const void* variable) {
  static struct Search {
    const void* variable;
    std::span<std::byte> found;
  } search;
  if (search.variable == variable) return search.found;

  search.variable = variable;
  const auto visit = [](dl_phdr_info* module, std::size_t /*size*/, void* /*context*/) {
    search.found = thread_locals_of(*module);
    return int(contains(search.found, search.variable, 1));
  };
  if (dl_iterate_phdr(visit, nullptr) == 0) defect("cannot find a kernel's static shared memory");
  return search.found;
}

}  // namespace

BorrowedThreadLocals::BorrowedThreadLocals(const Kernel& kernel)
    : bytes_(thread_locals_around(kernel.module_thread_local())),
      host_values_(bytes_.begin(), bytes_.end()) {}

BorrowedThreadLocals::~BorrowedThreadLocals() { std::ranges::copy(host_values_, bytes_.begin()); }

SharedMemory::SharedMemory(std::span<std::byte> static_part, std::size_t dynamic_bytes)
    : static_part_(static_part),
      dynamic_bytes_(dynamic_bytes),
      dynamic_part_(dynamic_bytes + kCanaryBytes),
      canary_(std::span(dynamic_part_).last(kCanaryBytes)) {}

void SharedMemory::refill() {
  fill_with_nan(static_part_);
  fill_with_nan(std::span(dynamic_part_).first(dynamic_bytes_));
}

void SharedMemory::check_canary() const {
  if (!canary_.intact())
    defect("a write past the end of ", dynamic_bytes_, " bytes of dynamic shared memory");
}

void SharedMemory::swap_out() { swapped_out_.assign(static_part_.begin(), static_part_.end()); }

void SharedMemory::swap_in() const { std::ranges::copy(swapped_out_, static_part_.begin()); }

}  // namespace onmt::emulator
