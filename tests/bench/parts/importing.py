"""`import` of a generated plan into an empty project on SQLite, and `python -c pass`.

A quarter of the items are finished. The smaller plan is imported three times and the larger once.
"""

import json

from bench.meter import median_ms
from bench.rows import Row
from bench.workload import CHECK, OBJECTIVE, todo_title


def measure(bench):
    few, many = bench.size((10_000, 100_000), (100, 1000))
    for name, write in ("prd.json", _prd), ("plan.md", _checklist):
        bare, small = [], []
        for _ in range(bench.size(3, 1)):
            project = bench.empty_project()
            bare += [project.bare_python() for _ in range(7)]
            small.append(_import(project, name, write, few))
        large, ms = _import(bench.empty_project(), name, write, many), median_ms(small)
        yield Row(f"{name}: {few:,} items", ms, "ms")
        yield Row(f"{name}: {few:,} items, over python -c pass", ms / median_ms(bare), "times", 250)
        yield Row(f"{name}: {many:,} items, over {few:,}", large.ms / ms, "times", at_most=12)
        yield Row(f"{name}: {many:,} items, peak memory", large.mib, "MiB")


def _import(project, name, write, items):
    project.write(name, write(items))
    sample = project.measure("import", name, "--check", CHECK, "--json")
    todos = project.json("status")["todos"]
    assert (todos["total"], todos["done"]) == (items, items // 4), todos
    return sample


def _prd(items):
    stories = [
        {
            "id": f"US-{n}",
            "title": todo_title(n),
            "acceptanceCriteria": ["It works."],
            "priority": n + 1,
            "passes": n % 4 == 0,
        }
        for n in range(items)
    ]
    return json.dumps({"description": OBJECTIVE, "userStories": stories}, indent=2)


def _checklist(items):
    lines = (f"- [{' ' if n % 4 else 'x'}] {todo_title(n)}\n" for n in range(items))
    return f"# {OBJECTIVE}\n\n{''.join(lines)}"
