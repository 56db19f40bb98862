#pragma once

#include <thread>

#include "onmt/parallel/process_group.h"

namespace onmt {

// Ends the process, naming the ranks at fault, once this worker has reached no new exchange for
// `seconds`. A wait inside MPI or the GPU driver cannot be interrupted, so there is no gentler way;
// files are written atomically, so nothing is lost but the work since the last checkpoint.
class Watchdog {
 public:
  Watchdog(ProcessGroup& group, double seconds);

 private:
  std::jthread thread_;
};

}  // namespace onmt
