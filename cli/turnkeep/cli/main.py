"""The `turnkeep` command's entry point. It imports as little as it can, as late as it can."""

import gc
import sys


def main() -> None:
    # A command makes many objects as it starts and frees none, so collecting only costs time.
    gc.disable()
    if sys.argv[1:2] == ["hook"]:
        from turnkeep.cli.hook.gate import run
    else:
        from turnkeep.cli.app import run

    code = run(sys.argv[1:])
    gc.freeze()  # Nor need they be collected at exit.
    sys.exit(code)
