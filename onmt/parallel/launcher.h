#pragma once

#include "onmt/parallel/team.h"

namespace onmt {

// Under a launcher, leaves the talking to rank 0 even before MPI has started.
void speak_as_launched_rank();

// If mpirun or srun started this process as one of several, loads the MPI module and joins them.
// Otherwise null: starting MPI takes half a second, and a lone process needs none installed.
ProcessTeam* join_launched_team();

}  // namespace onmt
