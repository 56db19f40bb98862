// What this process may use of the machine.
#pragma once

#include "onmt/base/index.h"

namespace onmt {

// The cores in the affinity mask, capped by the cgroup's CPU quota.
Index usable_cores();

// In bytes: the host's available memory, capped by what the cgroup's limit leaves.
Index available_memory();

Index resident_memory();
Index peak_resident_memory();

}  // namespace onmt
