"""The Node process that LoopX leaves running between its commands."""

import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path


def peak_mib(temporary):
    (pid,) = _pids(temporary)
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def stop(temporary):
    for number in (signal.SIGTERM, signal.SIGKILL):
        for pid in _pids(temporary):
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        deadline = time.monotonic() + 5
        while _pids(temporary) and time.monotonic() < deadline:
            time.sleep(0.05)


def _pids(temporary):
    """Only those that recorded themselves in this private temporary folder."""
    pids = []
    for record in temporary.glob("loopx-effect-runtime-*/runtime-*.json"):
        with suppress(OSError, ValueError, KeyError):  # It has already gone.
            pid = int(json.loads(record.read_bytes())["pid"])
            if os.fsencode(record) in Path(f"/proc/{pid}/cmdline").read_bytes():
                pids.append(pid)
    return pids
