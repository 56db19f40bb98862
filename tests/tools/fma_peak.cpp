// Prints the GFLOP/s of multiply-adds that never leave the registers: the limit that
// docs/performance.md measures against. Usage: fma_peak THREADS
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "onmt/base/stopwatch.h"
#include "onmt/base/thread_pool.h"
#include "onmt/cpu/instruction_set.h"
#include "onmt/cpu/kernel_table.h"

int main(int argc, char** argv) try {
  using namespace onmt;
  const cpu::KernelTable& kernels = *std::ranges::find(
      cpu::kernel_tables(), cpu::default_instruction_set(), &cpu::KernelTable::name);
  ThreadPool pool(argc > 1 ? std::atoi(argv[1]) : 1);
  std::vector<double> operations(pool.size());
  double best = 0;
  for (int attempt = 0; attempt < 20; ++attempt) {
    const Stopwatch stopwatch;
    pool.for_each(pool.size(),
                  [&](Index i) { operations[i] = kernels.spin_multipliers(5'000'000); });
    best = std::max(best, std::reduce(operations.begin(), operations.end()) / stopwatch.seconds());
  }
  fmt::print("{:.1f}\n", best / 1e9);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
