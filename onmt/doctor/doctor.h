#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/base/function_ref.h"
#include "onmt/base/options.h"

namespace onmt {

struct DoctorOptions {
  std::vector<Index> gpuid;
  bool quick = false;
  bool json = false;

  void describe(OptionSet& v);
};

struct CheckResult {
  std::string device;
  std::string check;
  std::optional<std::string> fault;
};

using ResultSink = FunctionRef<void(const CheckResult&)>;

// Compares each instruction set's kernels with the portable ones, and checks models' gradients.
void check_cpu(bool is_thorough, ResultSink report);
// Compares a GPU's kernels with the CPU's, at each precision that the GPU has, and checks models'
// gradients, graphs and persistent kernels. Throws GpuUnavailable.
void check_gpu(Index gpuid, bool is_thorough, ResultSink report);

// Describes the machine and checks the kernels on it, to standard output. Throws after the report
// if a check failed. Having no GPU is a failure only if one was asked for.
void run_doctor(const DoctorOptions& options);

}  // namespace onmt
