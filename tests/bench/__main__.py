"""Installs the wheel in a throwaway folder, and has that environment run the parts."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import PEERS, TIMED, UNTIMED
from bench.install import CHECKOUT, install_wheel
from bench.peers.install import install_loopx, install_node, install_task_master

_OFFLINE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def main():
    known = (*UNTIMED, *TIMED, PEERS)
    parser = argparse.ArgumentParser("python -m bench", epilog=f"parts: {', '.join(known)}")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default, all but {PEERS}")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that they work")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(known):
        parser.error(f"no part is called {', '.join(sorted(unknown))}; see --help")
    parts = asked.parts or [*UNTIMED, *TIMED]
    if PEERS in parts and len(parts) > 1:
        parser.error(f"{PEERS} runs alone")

    with tempfile.TemporaryDirectory(prefix="turnkeep-bench-") as name:
        folder = Path(name).resolve()
        print(f"Installing in {folder}. Set TMPDIR to measure another disk.", flush=True)
        python = _install_with_peers(folder) if PEERS in parts else install_wheel(folder)
        command = [python, "-m", "bench.runner", folder, "quick" if asked.quick else "full", *parts]
        return _wait_for([*(_offline() if PEERS in parts else []), *command])


def _install_with_peers(folder):
    install_node(folder)
    with ThreadPoolExecutor() as pool:
        installs = (install_wheel, install_loopx, install_task_master)
        python, *_ = pool.map(lambda install: install(folder), installs)
    return python


def _offline():
    """Where Linux allows it, the peers get no network to report to or to wait for."""
    allowed = shutil.which("unshare") and not subprocess.call(
        [*_OFFLINE, "true"], stderr=subprocess.DEVNULL
    )
    return _OFFLINE if allowed else []


def _wait_for(command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with subprocess.Popen(command, cwd=CHECKOUT / "tests", env=environment) as runner:
        try:
            return runner.wait()
        except KeyboardInterrupt:  # It heard that too, and is ending its servers.
            runner.wait()
            return 130


if __name__ == "__main__":
    sys.exit(main())
