"""Break each rule on purpose, in a throwaway copy, and see the quick tests catch it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soak.mutations import MUTATIONS, MUTATIONS_BY_TESTS

_SOURCE = Path(__file__).parents[2]
_LAYERS = ("core", "adapters", "interpreter", "cli")
_TESTS = ("tests/simulator", "tests/support", "tests/core")
_SECONDS = 900
_CAUGHT_BY = {name: tests for tests, group in MUTATIONS_BY_TESTS.items() for name in group}
_BROKEN_CODE = r"\b(Name|UnboundLocal|Import)Error\b"
"""What a mutant raises that is itself wrongly written, and so shows nothing of the tests."""


def main():
    parser = argparse.ArgumentParser(prog="python -m soak.mutants", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the mutants whose names have one of these")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    asked = parser.parse_args()
    names = [name for name in MUTATIONS if any(word in name for word in asked.words or [""])]
    if not names:
        parser.error("no mutant has such a name")
    with tempfile.TemporaryDirectory(prefix="turnkeep-mutants-") as folder:
        original = Path(folder, "original")
        for part in (*_LAYERS, *_TESTS):
            shutil.copytree(_SOURCE / part, original / part)
        shutil.copy(_SOURCE / "pyproject.toml", original)
        tests = dict.fromkeys(test for name in names for test in _CAUGHT_BY[name])
        if (unbroken := _test(original, tests)).returncode:
            sys.exit(f"The tests fail with nothing broken:\n{unbroken.stdout}")
        caught = 0
        with ThreadPoolExecutor(asked.jobs) as pool:
            verdicts = pool.map(lambda name: _try(original, name), names)
            for name, verdict in zip(names, verdicts, strict=True):
                print(f"{name}: {verdict}", flush=True)
                caught += verdict.startswith("caught")
    print(f"{caught} of {len(names)} mutants were caught.")
    sys.exit(caught != len(names))


def _try(original, name):
    file, right, wrong = MUTATIONS[name]
    with tempfile.TemporaryDirectory(dir=original.parent) as folder:
        copy = shutil.copytree(original, Path(folder, "copy"))
        path = copy / "core/turnkeep/core" / file
        if (text := path.read_text()).count(right) != 1:
            return f"STALE: {file} does not hold this exactly once: {right}"
        path.write_text(text.replace(right, wrong))
        try:
            tested = _test(copy, _CAUGHT_BY[name], _SECONDS)
        except subprocess.TimeoutExpired:
            return "UNSOUND: the tests did not end."
    if tested.returncode == 0:
        return "SURVIVED"
    failed = re.search(r"FAILED \S+(?<!test_simulator).py::(\w+)", tested.stdout)
    if broken := re.search(r"Seed (\d+) broke the rule ([a-z ]+)", tested.stdout):
        if broken[2] != "no traceback":
            return f"caught by seed {broken[1]} ({broken[2]})"
    elif failed and not re.search(_BROKEN_CODE, tested.stdout):
        return f"caught by {failed[1]}"
    return f"UNSOUND: it failed for some other reason:\n{tested.stdout[-1500:]}"


def _test(copy, tests, seconds=None):
    """The copy's layers come ahead of the installed ones."""
    layers = os.pathsep.join(str(copy / layer) for layer in _LAYERS)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", "--tb=line", "-m", "not on_disk", *tests],
        cwd=copy,
        env=os.environ | {"PYTHONPATH": layers},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=seconds,
    )


if __name__ == "__main__":
    main()
