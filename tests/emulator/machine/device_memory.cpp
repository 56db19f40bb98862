#include "tests/emulator/machine/device_memory.h"

#include <sys/mman.h>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/settings.h"

namespace onmt::emulator {

DeviceMemory::DeviceMemory() : key_(pkey_alloc(0, PKEY_DISABLE_ACCESS)) {}

void* DeviceMemory::allocate(std::size_t size) {
  if (size > free_bytes()) return nullptr;
  const Allocation& allocation = heap_.allocate(size);
  protect(allocation);
  return allocation.data().data();
}

bool DeviceMemory::free(const void* start) {
  const Access access(*this);  // Freeing reads the canaries.
  return heap_.free(start);
}

std::size_t DeviceMemory::free_bytes() const {
  return settings().memory_bytes - heap_.used_bytes();
}

void DeviceMemory::check_canaries() const {
  for (const auto& [start, allocation] : heap_.allocations()) allocation->check_canaries();
}

void DeviceMemory::set_open(bool open) {
  open_ = open;
  if (key_ >= 0) {
    pkey_set(key_, open ? 0 : PKEY_DISABLE_ACCESS);
  } else {
    for (const auto& [start, allocation] : heap_.allocations()) protect(*allocation);
  }
}

void DeviceMemory::protect(const Allocation& allocation) const {
  constexpr int kOpen = PROT_READ | PROT_WRITE;
  const auto pages = allocation.pages();
  const int result = key_ >= 0 ? pkey_mprotect(pages.data(), pages.size(), kOpen, key_)
                               : mprotect(pages.data(), pages.size(), open_ ? kOpen : PROT_NONE);
  if (result != 0) defect("the host cannot protect device memory");
}

}  // namespace onmt::emulator
