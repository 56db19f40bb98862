"""measure.py COMMAND...: runs COMMAND, and prints its wall and CPU seconds and peak RSS in KiB.

A process inherits its parent's peak RSS, so a small program such as this must be the parent.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\n{time.perf_counter() - start} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
