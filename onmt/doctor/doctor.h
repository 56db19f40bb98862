#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/base/function_ref.h"
#include "onmt/device/device.h"

namespace onmt {

struct DoctorOptions {
  std::vector<Index> gpuid;
  bool quick = false;
  bool json = false;
  std::string fast_path;
  Precision precision = Precision::automatic;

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
// gradients and the fast paths. Throws GpuUnavailable.
void check_gpu(Index gpuid, bool is_thorough, ResultSink report);

// Compares one fast path with the plain one, in this process, and describes a disagreement.
std::optional<std::string> compare_paths(const FastPath& path, Index gpuid, Precision precision);

// Describes the machine and checks the kernels on it, to standard output. Throws after the report
// if a check failed. Having no GPU is a failure only if one was asked for.
void run_doctor(const DoctorOptions& options);

}  // namespace onmt
