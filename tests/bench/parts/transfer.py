"""Peak memory of `store export` and `store import` on SQLite, with every capture kept.

The goal's todos stay the same while its turns grow tenfold. The imported goal must export the same.
"""

import filecmp

from bench.history import History
from bench.rows import Row


def measure(bench):
    todos, few, many = bench.size((1000, 1000, 10_000), (30, 30, 300))
    before, after = (_round_trip(bench, todos, turns) for turns in (few, many))
    for name, first, second in zip(("export", "import"), before, after, strict=True):
        yield Row(f"store {name} of {few:,} turns, peak memory", first.mib, "MiB")
        yield Row(f"store {name} of {many:,} turns, peak memory", second.mib, "MiB")
        yield Row(f"store {name}, the larger over the smaller", second.mib / first.mib, "times")


def _round_trip(bench, todos, turns):
    source, target = History(todos, turns).copy_to(bench.empty_project()), bench.empty_project()
    first, second = (project.folder / "export.jsonl" for project in (source, target))
    exported = source.measure("store", "export", first, "--json")
    imported = target.measure("store", "import", first, "--json")
    for sample in (exported, imported):
        assert sample.json["turns"] == turns <= sample.json["files"], sample.json
    target.json("store", "export", second, "--goal", imported.json["goal"])
    assert filecmp.cmp(first, second, shallow=False)
    return exported, imported
