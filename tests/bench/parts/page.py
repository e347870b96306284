"""Whole loads of a goal's page from `turnkeep ui`, on the long history and the small workload.

Then, on SQLite, blocks of four turns with the long page polled each second as its script does, in
turn with blocks in which it is not. A browser's own work is not included.
"""

from collections import defaultdict
from statistics import median

from bench.goal_page import goal_page
from bench.history import History
from bench.meter import timed, together
from bench.rows import Row
from bench.workload import OBJECTIVE, TODOS


def measure(bench):
    size = f"{bench.long_todos:,} todos and {bench.long_turns:,} turns"
    halfway = History(TODOS, TODOS // 2)
    for store, long in bench.long_projects.items():
        small = halfway.copy_to(bench.empty_project(store))
        base, ms = _load_in_turn([small, long], bench.size(21, 3))
        yield Row(f"{store}: page, small", base, "ms")
        yield Row(f"{store}: page at {size}, over small", ms / base, "times", at_most=2)

    project, shut, opened = bench.long_projects["sqlite"], [], []
    with goal_page(project) as page:
        page.load()
        for _ in range(bench.size(5, 1)):
            shut.append(_block_ms(project))
            with page.left_open():
                opened.append(_block_ms(project))
    yield Row("turns with the page open, over with it shut", median(opened) / median(shut), "times")


def _load_in_turn(projects, rounds):
    latest = [each.lines("log")[-1]["turn"] for each in projects]
    ms = defaultdict(list)
    with goal_page(projects[0]) as small, goal_page(projects[1]) as long:
        for _ in range(rounds):
            for page, turn in zip((small, long), latest, strict=True):
                took, html = timed(page.load)
                assert OBJECTIVE in html
                assert turn in html
                ms[page].append(took)
    return median(ms[small]), median(ms[long])


def _block_ms(project):
    """Long enough to meet a poll, which a median of single turns could leave out."""
    return sum(together(project.turn()).ms for _ in range(4))
