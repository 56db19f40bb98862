// The CPU back end's memory.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "onmt/cpu/backend.h"

namespace onmt::cpu {

constexpr Index kHugePage = 2 << 20;
constexpr Index kPiece = 1 << 18;

Index CpuBackend::free_bytes() const { return available_memory(); }

// Huge pages spare the TLB, which weights streaming through the cache would otherwise thrash.
void* CpuBackend::allocate(Index bytes) {
  const bool is_large = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_large ? kHugePage : kAlignment, bytes) != 0)
    throw std::bad_alloc();
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void CpuBackend::release(void* memory, Index /*bytes*/) noexcept { std::free(memory); }

void CpuBackend::clear(void* memory, Index bytes) {
  pool_.for_each(ceil_div(bytes, kPiece), [&](Index piece) {
    const Index first = piece * kPiece;
    std::memset(static_cast<char*>(memory) + first, 0, std::min(kPiece, bytes - first));
  });
}

void CpuBackend::upload(void* memory, const void* host, Index bytes) {
  pool_.for_each(ceil_div(bytes, kPiece), [&](Index piece) {
    const Index first = piece * kPiece;
    std::memcpy(static_cast<char*>(memory) + first, static_cast<const char*>(host) + first,
                std::min(kPiece, bytes - first));
  });
}

void CpuBackend::download(void* host, const void* memory, Index bytes) {
  if (bytes > 0) std::memcpy(host, memory, bytes);
}

}  // namespace onmt::cpu
