"""The `turnkeep` command's entry point. It imports as little as it can, as late as it can."""

import gc
import os
import sys

_BLOCKS_THE_HOST = 2


def main() -> None:
    # A command makes many objects as it starts and frees none, so collecting only costs time.
    gc.disable()
    code = _run(sys.argv[1:])
    # Each command has closed what it opened, so Python's own slow teardown is skipped.
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:  # noqa: SIM105 (the hook does without contextlib)
            stream.flush()
        except OSError:
            pass
    os._exit(code)


def _run(arguments: "list[str]") -> int:
    is_hook = arguments[:1] == ["hook"]
    if sys.platform == "win32":
        print(
            "turnkeep needs WSL on Windows: run `wsl --install`, and install it there.",
            file=sys.stderr,
        )
        return 1 if is_hook else 2
    if is_hook:
        from turnkeep.cli.hook.gate import receive_if_installed

        if receive_if_installed(arguments):
            return 0
    from turnkeep.cli.app import run

    code = run(arguments)
    return 1 if is_hook and code == _BLOCKS_THE_HOST else code
