// Starts a run's workers: one; a thread for each GPU of -gpuid; or, under mpirun or srun, this
// process as one of many.
#pragma once

#include "onmt/base/function_ref.h"
#include "onmt/device/device.h"
#include "onmt/parallel/communicator.h"

namespace onmt {

struct WorkerSetup {
  DeviceOptions device;
  Index needed_bytes;  // Of a GPU.
  double timeout_seconds;
};

// Only rank 0 logs below errors while `work` runs.
void run_workers(const WorkerSetup& setup, FunctionRef<void(Backend&)> prepare,
                 FunctionRef<void(Backend&, Communicator&)> work);

}  // namespace onmt
