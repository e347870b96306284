"""The `turnkeep` command's entry point. It imports as little as it can, as late as it can."""

import gc
import os
import sys


def main() -> None:
    # A command makes many objects as it starts and frees none, so collecting only costs time.
    gc.disable()
    if sys.argv[1:2] == ["hook"]:
        from turnkeep.cli.hook.gate import run
    else:
        from turnkeep.cli.app import run

    code = run(sys.argv[1:])
    # Each command has closed what it opened, so Python's own slow teardown is skipped.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:  # noqa: SIM105 (the hook does without contextlib)
            stream.flush()
        except OSError:
            pass
    os._exit(code)
