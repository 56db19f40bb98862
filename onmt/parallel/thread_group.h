#pragma once

#include "onmt/base/function_ref.h"
#include "onmt/parallel/process_group.h"

namespace onmt {

// Runs `work` on `size` threads, rank 0 on this one, and rethrows the first failure. Workers that
// are waiting for one that failed are released.
void run_thread_group(Index size, FunctionRef<void(ProcessGroup&)> work);

}  // namespace onmt
