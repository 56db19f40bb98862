// What this process may use of the machine.
#pragma once

#include "onmt/base/index.h"

namespace onmt {

// Its affinity, capped by its cgroup's quota.
Index usable_cores();

// What it can still take: the host's available memory, capped by its cgroup's limit.
Index available_memory();

Index resident_memory();
Index peak_resident_memory();

}  // namespace onmt
