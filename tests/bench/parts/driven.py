"""`run --host-command true` through the workload: the time from each debit to the next."""

from statistics import median

from bench.meter import median_ms
from bench.rows import Row
from bench.workload import TODOS


def measure(bench):
    bare, turns = [], []
    for _ in range(bench.size(5, 1)):
        project = bench.project()
        bare += [project.bare_python() for _ in range(5)]
        turns += project.driven_turns()
        project.assert_spent(TODOS)
    yield Row("a driven turn", median(turns), "ms")
    yield Row("a driven turn, over python -c pass", median(turns) / median_ms(bare), "times")
