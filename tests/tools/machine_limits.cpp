// Prints the limits that docs/performance.md measures against, as JSON: the operations a second of
// products that never leave the registers, and the bytes a second that can be read from memory.
// Usage: machine_limits THREADS
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "onmt/base/stopwatch.h"
#include "onmt/cpu/backend.h"

namespace onmt {
namespace {

// `work` returns how much it did.
double best_rate(ThreadPool& pool, int attempts, FunctionRef<double(Index thread)> work) {
  std::vector<double> amounts(pool.size());
  double best = 0;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Stopwatch stopwatch;
    pool.for_each(pool.size(), [&](Index thread) { amounts[thread] = work(thread); });
    best = std::max(best, std::reduce(amounts.begin(), amounts.end()) / stopwatch.seconds());
  }
  return best;
}

void print_limits(Index threads) {
  const cpu::KernelTable& kernels = cpu::kernels_for(cpu::default_instruction_set());
  ThreadPool pool(threads);
  const auto peak = [&](double (*peak_loop)(Index)) {
    return best_rate(pool, 200, [&](Index) { return peak_loop(1'000'000); });
  };

  constexpr Index kBytes = Index{1} << 29;  // More than any cache.
  cpu::CpuBackend backend(1);
  const Buffer memory = Buffer::of_zeros(backend, kBytes / Index(sizeof(float)));
  const Index share = kBytes / Index(sizeof(float)) / pool.size();
  const double bandwidth = best_rate(pool, 4, [&](Index thread) {
    kernels.sum_squares(memory.data<float>() + thread * share, share);
    return double(share * sizeof(float));
  });

  fmt::print(
      R"({{"fp32": {:.4g}, "int16": {:.4g}, "bf16": {:.4g}, "int8": {:.4g}, "bytes": {:.4g}}})"
      "\n",
      peak(kernels.fp32.peak_loop),
      peak(kernels.products(kernels.int16 ? Precision::int16 : Precision::fp32).peak_loop),
      peak(kernels.amx ? kernels.amx->peak_loop_bf16
                       : kernels.bf16.value_or(kernels.fp32).peak_loop),
      peak(kernels.amx ? kernels.amx->peak_loop_int8 : kernels.peak_loop_int8), bandwidth);
}

}  // namespace
}  // namespace onmt

int main(int argc, char** argv) try {
  onmt::print_limits(argc > 1 ? std::atoi(argv[1]) : 1);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
