"""Runs parts and prints their rows. Its Python is the one in which the wheel is installed."""

import os
import platform
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from importlib import import_module, metadata
from pathlib import Path

import turnkeep.core
from bench import UNTIMED
from bench.workbench import Bench


def main(folder, sizes, *parts):
    assert Path(turnkeep.core.__file__).is_relative_to(folder), "This is not the wheel."
    print(
        f"turnkeep {metadata.version('turnkeep')}, Python {platform.python_version()}, "
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {sizes} sizes",
        flush=True,
    )
    with closing(Bench(Path(folder), quick=sizes == "quick")) as bench:
        run = partial(_run, bench)
        with ThreadPoolExecutor(2) as pool:
            worked = list(pool.map(run, [part for part in parts if part in UNTIMED]))
        for part in parts:
            if part not in UNTIMED:
                os.sync()  # No part waits for what an earlier one wrote.
                worked.append(run(part))
    return 0 if all(worked) else 1


def _run(bench, part):
    start, lines, failure = time.monotonic(), [], ""
    try:
        for row in import_module(f"bench.parts.{part}").measure(bench):
            lines.append(f"  {row}\n")
    except Exception:
        failure = f"  FAILED\n{traceback.format_exc()}"
    print(f"\n{part} ({time.monotonic() - start:.0f} s)\n{''.join(lines)}{failure}", end="")
    sys.stdout.flush()
    return not failure


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
