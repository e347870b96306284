"""Runs a command, and writes its milliseconds, peak MiB and exit status to a descriptor.

Linux floors a child's peak memory at its parent's, so the parent must be this small.
"""

import os
import sys
import time

report, command = int(sys.argv[1]), sys.argv[2:]
os.set_inheritable(report, False)
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
ms = (time.perf_counter() - start) * 1000
mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
os.write(report, f"{ms} {mib} {os.waitstatus_to_exitcode(status)}".encode())
