"""`run --workers 8` on independent todos, with a host that sleeps and then writes one file.

Eight workers are timed from the command's start to the proof. One worker's time is worked out from
a shorter run, as its median time from debit to debit for every todo, with nothing for its start.
"""

from statistics import median

from bench.project import debit_gaps_ms
from bench.rows import Row
from bench.workload import GOAL


def measure(bench):
    todos, seconds = bench.size((64, 5), (8, 0.5))
    one = median(debit_gaps_ms(_run(bench, 1, 4, seconds).lines)) * todos / 1000
    eight = _run(bench, 8, todos, seconds).ms / 1000
    yield Row(f"1 worker, {todos} todos of {seconds} s, worked out from 4", one, "s")
    yield Row(f"8 workers, {todos} todos of {seconds} s", eight, "s")
    yield Row("speed of 8 workers against 1", one / eight, "times", at_least=6)


def _run(bench, workers, todos, seconds):
    project = bench.project(todos=todos, commit=True)
    host = f'sleep {seconds}; echo finished > "$TURNKEEP_TODO.txt"'
    run = project.measure("run", "--json", "--workers", workers, "--host-command", host)
    assert run.lines[-1]["state"] == "proved", run.lines[-1]
    project.assert_spent(todos)
    merged = project.git("ls-tree", "--name-only", f"turnkeep/{GOAL}").split()
    assert sum(name.endswith(".txt") for name in merged) == todos, merged
    return run
