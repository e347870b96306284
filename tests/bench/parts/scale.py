"""`next`, `done` and `status` on the long history and on the small workload, in turn."""

from collections import defaultdict

from bench.meter import median_ms
from bench.rows import Row

_COMMANDS = ("next", "done", "status")


def measure(bench):
    size = f"{bench.long_todos:,} todos and {bench.long_turns:,} turns"
    for store, long in bench.long_projects.items():
        # Only SQLite has a target, and it is a narrow one.
        rounds, target = (19, {"at_most": 1.25, "aim": 1.05}) if store == "sqlite" else (7, {})
        small, samples = bench.project(store), defaultdict(list)
        for _ in range(bench.size(rounds, 2)):
            for project in (small, long):
                cycle = (*project.turn(), project.measure("status", "--json"))
                for command, sample in zip(_COMMANDS, cycle, strict=True):
                    samples[project, command].append(sample)
        _assert_counted(samples[small, "status"], 1)
        _assert_counted(samples[long, "status"], bench.long_turns + 1)
        for command in _COMMANDS:
            base, ms = median_ms(samples[small, command]), median_ms(samples[long, command])
            yield Row(f"{store}: {command}, small", base, "ms")
            yield Row(f"{store}: {command} at {size}, over small", ms / base, "times", **target)


def _assert_counted(statuses, at_least):
    spent = [status.json["budget"]["turns"]["spent"] for status in statuses]
    assert spent[0] >= at_least, spent
    assert spent == list(range(spent[0], spent[0] + len(spent))), spent
