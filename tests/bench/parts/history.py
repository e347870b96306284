"""Builds the history that `scale` and `page` use, and has `doctor` audit it.

The three stores get the same rows, so at full size only SQLite's are audited.
"""

from bench.rows import Row
from bench.workbench import STORES


def measure(bench):
    for store in bench.size(["sqlite"], STORES):
        found = bench.long_projects[store].measure("doctor", "--json").json
        assert (found["ok"], found["turns"]) == (True, bench.long_turns), found
        yield Row(f"{store}: turns that doctor found sound", found["turns"])
