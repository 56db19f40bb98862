// Counts of what the host asked for. Captured work counts as `captured_nodes` alone.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace onmt::emulator {

struct Statistics {
  std::int64_t kernel_launches = 0;  // Cooperative ones included.
  std::int64_t cooperative_launches = 0;
  std::int64_t gemms = 0;
  std::int64_t gemm_operations = 0;  // This and the next two include captured work.
  std::int64_t tensor_core_operations = 0;
  std::int64_t aligned_tensor_core_operations = 0;
  std::int64_t memsets = 0;
  std::int64_t memset_bytes = 0;
  std::int64_t graph_launches = 0;
  std::int64_t captured_nodes = 0;
  std::int64_t uploads = 0;  // Pageable ones included.
  std::int64_t pageable_uploads = 0;
  std::int64_t downloads = 0;
  std::int64_t synchronizations = 0;
  std::int64_t allocations = 0;  // Device and pinned.
  std::int64_t all_reduces = 0;  // Each rank counts its own.
  std::int64_t all_reduce_bytes = 0;
  std::int64_t wide_load_bytes = 0;
  // Launches on fewer blocks than there are multiprocessors, with a matrix of over 1 MB as fp32.
  std::int64_t narrow_launches = 0;

  struct OfKernel {
    std::int64_t launches = 0;
    std::int64_t blocks = 0;
    std::int64_t wide_load_bytes = 0;
  };
  std::map<std::string, OfKernel>& by_kernel =
      *new std::map<std::string, OfKernel>;  // Exit handlers need it.

  void write(const std::string& path) const;
};

inline Statistics statistics;

}  // namespace onmt::emulator
