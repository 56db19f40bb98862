#include <gtest/gtest.h>

#include "onmt/checks/kernel_checks.h"
#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

TEST(CpuBackend, GivesTheSameBitsOnAnyNumberOfThreads) {
  CpuBackend one(1);
  CpuBackend five(5);
  for (const checks::KernelCheck& check : checks::kernel_checks()) {
    EXPECT_EQ(checks::compare(check, five, one, check.is_product, /*tolerance=*/0), std::nullopt)
        << check.name;
  }
}

TEST(CpuBackend, MultipliesARowAlikeInAnyBatch) {
  for (const std::string& instruction_set : instruction_sets()) {
    CpuBackend backend(2, instruction_set);
    checks::Workbench bench(backend);
    const PackedWeight weight = bench.weight(70, 600, false);
    const Floats a = bench.uniform(200, 600);
    const Floats all = bench.output(200, 70);
    backend.gemm({.a = a, .weight = weight, .out = all});
    for (Index rows = 1; rows <= 7; ++rows) {
      const Floats few = bench.output(rows, 70);
      backend.gemm({.a = a.slice(100, rows), .weight = weight, .out = few});
      EXPECT_EQ(download(backend, few.slice(rows - 1, 1)),
                download(backend, all.slice(99 + rows, 1)));
    }
  }
}

TEST(CpuBackend, LeavesTheCallersDenormalsAlone) {
  CpuBackend backend(1);
  checks::Workbench bench(backend);
  backend.activate({.input = bench.uniform(2, 2), .output = bench.output(2, 2)});
  const volatile float smallest_normal = 0x1p-126F;
  EXPECT_GT(smallest_normal / 2, 0.F);
}

}  // namespace
}  // namespace onmt::cpu
