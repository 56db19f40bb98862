#pragma once

#include <vector>

#include "onmt/base/options.h"

namespace onmt {

struct DoctorOptions {
  std::vector<Index> gpuid;
  bool quick = false;
  bool json = false;

  void describe(OptionSet& v);
};

// Describes the machine and checks the kernels on it, to standard output. Throws after the report
// if a check failed. Having no GPU is a failure only if one was asked for.
void run_doctor(const DoctorOptions& options);

}  // namespace onmt
