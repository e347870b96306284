"""SQLite's log needs memory that its users share, which a network file system does not give."""

import re
from contextlib import suppress
from pathlib import Path

import psutil

from turnkeep.core.base.problem import Damaged

_NETWORK = (
    r"nfs\d?|cifs|smb\w*|afpfs|afs|webdav|davfs|ceph|lustre|(fuse\.)?(sshfs|glusterfs|rclone)"
)


def network_fault(path: Path) -> Damaged | None:
    kinds = {}
    with suppress(OSError, RuntimeError):  # A sandbox may forbid the list.
        kinds = {Path(it.mountpoint): it.fstype for it in psutil.disk_partitions(all=True)}
    kind = next((kinds[folder] for folder in path.resolve().parents if folder in kinds), "")
    if not re.fullmatch(_NETWORK, kind):
        return None
    return Damaged(
        "ledger_on_network",
        f"{path.parent} is on a network file system ({kind}), where a SQLite ledger is not safe.",
        "Set TURNKEEP_HOME to a folder on a local disk, and move there what this one holds. "
        "To share a goal between machines, use PostgreSQL.",
    )
