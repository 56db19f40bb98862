
#include <gmock/gmock.h>

#include "onmt/base/error.h"
#include "onmt/checks/kernel_checks.h"
#include "onmt/cpu/backend.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using ::testing::Contains;
using ::testing::MatchesRegex;

TEST(ProfiledBackend, ComputesTheSameBits) {
  const ScratchFolder folder;
  const auto profiled = cpu::make_profiled_backend(folder.path("profile"), 1, Precision::fp32);
  cpu::CpuBackend plain(1);
  for (const checks::KernelCheck& check : checks::kernel_checks())
    EXPECT_EQ(checks::compare(check, *profiled, plain, false, 0), std::nullopt) << check.name;
}

TEST(ProfiledBackend, SeesEveryListedKernelInTheSelfTests) {
  const ScratchFolder folder;
  {
    const auto backend = cpu::make_profiled_backend(folder.path("profile"), 1, Precision::fp32);
    checks::Workbench bench(*backend);
    for (const checks::KernelCheck& check : checks::kernel_checks()) check.run(bench, {7, 9});
  }
#define ONMT_KERNEL_NAME(name, Args) #name,
  for (const std::string kernel : {ONMT_KERNELS(ONMT_KERNEL_NAME)})
    EXPECT_THAT(lines_of(folder.read("profile")), Contains(::testing::StartsWith(kernel + "\t")));
}

TEST(ProfiledBackend, AppendsEachKernelsCallsAndWork) {
  const ScratchFolder folder;
  const std::string path = folder.write("profile", "earlier\n");
  {
    const auto backend = cpu::make_profiled_backend(path, 1, Precision::fp32);
    checks::Workbench bench(*backend);
    const Gemm product{bench.uniform(2, 3), bench.weight(5, 3, false), {}, bench.output(2, 5)};
    backend->gemm(product);
    backend->gemm(product);
    std::vector<float> column(300);  // Such short rows make move_rows call itself.
    backend->move_rows({.from = {column.data(), 150, 1}, .to = {&column[150], 150, 1}});
  }
  const std::vector<std::string> lines = lines_of(folder.read("profile"));
  EXPECT_EQ(lines.at(0), "earlier");
  EXPECT_THAT(lines, Contains(MatchesRegex("gemm\tfp32\t2\t[0-9.]+\t120\t248")));
  EXPECT_THAT(lines, Contains(MatchesRegex("move_rows\tfp32\t1\t[0-9.]+\t0\t1200")));
}

TEST(ProfiledBackend, RefusesAFileThatCannotBeWritten) {
  const ScratchFolder folder;
  EXPECT_THROW(cpu::make_profiled_backend(folder.path("absent/profile"), 1, Precision::fp32),
               InputError);
}

}  // namespace
}  // namespace onmt::testing
