#pragma once

#include "onmt/parallel/process_group.h"

namespace onmt {

// The processes that mpirun or srun started together, or 0.
Index launched_ranks();

// Under a launcher, leaves the talking to rank 0 even before MPI has started.
void speak_as_launched_rank();

// If mpirun or srun started this process as one of several, loads the MPI module and joins them.
// Otherwise null: starting MPI takes half a second, and a lone process needs none installed.
LaunchedGroup* join_launched_group();

// For a job that is about to fail. Open MPI's mpirun waits to hear from every host, even one that
// is cut off. If it is this process's parent, and still runs after that time, it is killed.
void give_mpirun_a_deadline(int seconds);

}  // namespace onmt
