"""Whole loads of a goal's page and a turn's, with a long plan and with a huge log, over small.

Each goal has a person's own todo, a turn that failed and changed a file, and an open turn. Logs are
cut at 4 MiB as they are written, so the huge ones, of both turns, are made by hand.
"""

from contextlib import ExitStack
from statistics import median

from bench.goal_page import goal_page
from bench.meter import timed
from bench.rows import Row
from bench.workload import GOAL, TODOS, goal_file

_PERSONS = '[[todo]]\nid = "own"\ntitle = "Sign it"\nowner = "person"\n'
_FAILING = '[[todo]]\nid = "hard"\ntitle = "Hard"\ncheck = "echo No; false"\npriority = 1\n'
_LINE = b"\x1b[32mok\x1b[0m one more line that an agent or its check has printed\n"


def measure(bench):
    megabytes = bench.size(100, 1)
    cases = {
        "small": _after_a_turn(bench, TODOS, 0),
        f"at {bench.long_todos:,} todos": _after_a_turn(bench, bench.long_todos, 0),
        f"with {megabytes} MB logs": _after_a_turn(bench, TODOS, megabytes),
    }
    with ExitStack() as stack:
        pages = {name: stack.enter_context(goal_page(it)) for name, (it, _) in cases.items()}
        for kind, part in ("a goal's page", ""), ("a turn's page", "/turns/{}"):
            ms = {name: [] for name in cases}
            for _ in range(bench.size(41, 3)):
                for name, (_, turn) in cases.items():
                    took, html = timed(lambda: pages[name].load(part.format(turn)))  # noqa: B023
                    assert all(fact in html for fact in (turn, "work.txt", "The whole log"))
                    ms[name].append(took)
            small = median(ms.pop("small"))
            yield Row(f"{kind}, small", small, "ms")
            for name, samples in ms.items():
                yield Row(f"{kind} {name}, over small", median(samples) / small, "times", at_most=2)


def _after_a_turn(bench, todos, megabytes):
    project = bench.empty_project()
    project.apply(goal_file(todos) + _PERSONS + _FAILING)
    project.lines("run", "--once", "--host-command", "date +%N$$ | tee work.txt", exit=None)
    turn = next(event["turn"] for event in project.lines("log") if event["turn"])
    folder = project.home / "logs" / GOAL
    (opened := folder / project.json("next")["turn"]).mkdir(exist_ok=True)
    (opened / "host-1.log").write_bytes(_LINE)
    for log in (opened / "host-1.log", max(folder.glob(f"{turn}/host-*.log"))):
        with log.open("ab") as file:
            file.write(_LINE * (megabytes * 10**6 // len(_LINE)))
    return project, turn
