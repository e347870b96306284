"""`run --workers 8` against one worker, on independent todos, with an agent and checks that sleep.

Each run is timed from the command's start to the proof. A failing turn leaves a file that fails
every check that sees it, those of the turns behind it too, and its second attempt mends that.
"""

from bench.rows import Row
from bench.workload import GOAL

_WORKERS = 8


def measure(bench):
    todos, agent, check = bench.size((32, 4, 2), (8, 1, 0.5))
    for what, failing, target, aim in (
        ("", [], 6, 7.5),
        (", 1 turn in 10 failing", range(5, todos, 10), 4.5, None),
    ):
        one, _ = _run(bench, 1, todos, agent, check, failing)
        eight, checks = _run(bench, _WORKERS, todos, agent, check, failing)
        work = f"{todos} todos, agent {agent} s, check {check} s{what}"
        yield Row(f"1 worker, {work}", one, "s")
        yield Row(f"8 workers, {work}", eight, "s")
        yield Row(f"speed of 8 workers against 1{what}", one / eight, "times", None, target, aim)
        yield Row(f"checks begun for each merged turn{what}", checks / todos, "checks")


def _run(bench, workers, todos, agent, check, failing):
    """The seconds, and the number of checks."""
    project = bench.empty_project()
    project.apply(_goal(todos, f"echo >> ~/checks; sleep {check}; test ! -e broken"))
    project.commit_all()
    for number in failing:
        (project.folder / f"fail-step-{number}").touch()
    host = f"""sleep {agent}; echo finished > "$TURNKEEP_TODO.txt"; rm -f broken
        if rm ~/"fail-$TURNKEEP_TODO" 2>/dev/null; then touch broken; fi"""
    side_by_side = ("--workers", workers, "--parallel-checks", workers)
    run = project.measure("run", "--json", *side_by_side, "--host-command", host)
    assert run.lines[-1]["state"] == "proved", run.lines[-1]
    assert sum(line["event"] == "attempt_failed" for line in run.lines) == len(failing)
    project.assert_spent(todos)
    merged = project.git("ls-tree", "--name-only", f"turnkeep/{GOAL}").split()
    assert sum(name.endswith(".txt") for name in merged) == todos, merged
    return run.ms / 1000, (project.folder / "checks").read_text().count("\n")


def _goal(todos, check):
    tables = [
        f'id = "{GOAL}"\nobjective = "Ship it"\n[budget]\nturns = {todos}\n[turn]\ncommit = true',
        f'[[outcome]]\nid = "all"\ncheck = "{check} && test $(ls *.txt | wc -l) -eq {todos}"',
    ]
    tables += [
        f'[[todo]]\nid = "step-{n}"\ntitle = "Step {n}"\noutcome = "all"\n'
        f'check = "{check} && test -f step-{n}.txt"'
        for n in range(todos)
    ]
    return "\n".join(tables) + "\n"
