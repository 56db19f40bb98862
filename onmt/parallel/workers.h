// Starts a run's workers: one; a thread for each GPU of -gpuid; or, under mpirun or srun, this
// process as one of many.
#pragma once

#include <thread>

#include "onmt/base/function_ref.h"
#include "onmt/device/device.h"
#include "onmt/parallel/communicator.h"

namespace onmt {

struct WorkerSetup {
  DeviceOptions device;
  Index needed_bytes;  // The free memory that a GPU must have.
  double timeout_seconds;
};

// Gives each launched process of a host one GPU, or an equal part of the host's cores.
DeviceOptions own_device(DeviceOptions device, const ProcessGroup::Place& place);

// Only rank 0 logs below errors while `work` runs.
void run_workers(const WorkerSetup& setup, FunctionRef<void(Backend&)> prepare,
                 FunctionRef<void(Backend&, Communicator&)> work);

// Runs `work` on `size` threads, rank 0 on this one, and rethrows the first failure. Workers that
// are waiting for a failed worker are released.
void run_thread_group(Index size, FunctionRef<void(ProcessGroup&)> work);

// The returned thread ends the process, naming the ranks at fault, once this worker has reached no
// new collective operation for `seconds`. A wait inside MPI or the GPU driver cannot be interrupted
// in any other way. Files are written atomically, so only the work since the last checkpoint is
// lost.
std::jthread start_watchdog(ProcessGroup& group, double seconds);

}  // namespace onmt
