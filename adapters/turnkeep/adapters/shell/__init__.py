"""Checks, probes and notifications, run through `sh` on this machine.

- `local`: running a command.
- `reports`: collecting the test reports of one check. `runners` holds what it gives the runners.
- `junit`: reading those reports.
- `sandbox`: where a command may read and write. `confinement` words that for each system.
"""

from turnkeep.adapters.shell.local import LocalShell

__all__ = ["LocalShell"]
