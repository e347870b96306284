"""`next` and `done` through the workload's todos, with `python -c pass` between the turns."""

from bench.meter import median_ms, peak_mib
from bench.rows import Row
from bench.workload import TODOS


def measure(bench):
    project, turns = bench.project(), bench.size(TODOS, 3)
    bare, nexts, dones = [], [], []
    for _ in range(turns):
        bare += [project.bare_python(), project.bare_python()]
        opened, closed = project.turn()
        nexts.append(opened)
        dones.append(closed)
    project.assert_spent(turns)

    yield Row("python -c pass", median_ms(bare), "ms")
    yield Row("python -c pass, peak memory", peak_mib(bare), "MiB")
    for name, samples in ("next", nexts), ("done", dones):
        yield Row(name, median_ms(samples), "ms")
        yield Row(f"{name}, over python -c pass", median_ms(samples) / median_ms(bare), "times", 12)
        yield Row(f"{name}, peak memory", peak_mib(samples), "MiB", at_most=45, aim=25)
