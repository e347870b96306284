"""What one run of a command showed."""

from typing import NamedTuple

TAIL_BYTES = 64 * 1024

WHOLE_FILE = " (whole file)"
"""Ends the id of a file that a runner reports in place of its tests, as when it does not load.

That id is gone once the file's tests run, and no test has vanished with it.
"""


class TestReport(NamedTuple):
    """Ids are the same in every run and copy of a tree. A repeated one ends in ` #2`, ` #3`..."""

    passed: tuple[str, ...]
    failed: tuple[tuple[str, str], ...]
    """Each id, with the first lines of its error."""
    skipped: tuple[str, ...]
    fault: str | None = None
    """Why a report is unusable. No test is then listed."""


class Finished(NamedTuple):
    status: int | None
    """The exit status, 128 + N after signal N, or None after a timeout."""
    tail: str
    """The last `TAIL_BYTES` of standard output and error, interleaved."""
    seconds: float = 0.0
    log: str | None = None
    """The path of the bounded log."""
    tests: TestReport | None = None
    """None when no runner reported."""


ASSUMED_TO_PASS = Finished(0, "Not run: assumed to pass.")
"""A dry run's answer for a check, which stands for its metric too."""
