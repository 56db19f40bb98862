#pragma once

#include "onmt/parallel/process_group.h"

namespace onmt {

// The number of processes that mpirun or srun started together, or 0.
Index launched_ranks();

// Under a launcher, lets only rank 0 log below errors, even before MPI has started.
void set_launched_rank_logging();

// If mpirun or srun started this process as one of several, loads the MPI module and joins them.
// Otherwise null: starting MPI takes half a second, and a lone process needs none installed.
LaunchedGroup* join_launched_group();

// Kills the parent mpirun if it still runs after `seconds`. A failing job needs this, because Open
// MPI's mpirun waits to hear from every host, even one that is cut off.
void give_mpirun_a_deadline(int seconds);

}  // namespace onmt
