"""Our turns, LoopX's and Task Master's in rotation, on one workload.

Our checks and durability stay on. `turn run-once` starts LoopX for every turn, so it is set beside
both a turn within one `run` and a whole `run --once`.
"""

from collections import defaultdict
from contextlib import closing
from statistics import median

from bench.meter import median_ms, peak_mib, together
from bench.peers.install import LOOPX, TASK_MASTER
from bench.peers.loopx import LoopX
from bench.peers.task_master import TaskMaster
from bench.rows import Row
from bench.workload import TODOS

_OURS, _OUR_ONCE = "turnkeep: next and done", "turnkeep: run --once"
_FIVE, _THEIR_ONCE = f"LoopX {LOOPX}: five commands", f"LoopX {LOOPX}: turn run-once"
_THREE = f"Task Master {TASK_MASTER}: three commands"


def measure(bench):
    samples, bare, driven, resident = _rotate(bench, rounds=bench.size(5, 1))
    ms = {name: median_ms(each) for name, each in samples.items()}
    yield Row("python -c pass", median_ms(bare), "ms")
    yield Row("turnkeep: a turn within run", driven, "ms")
    for name, each in samples.items():
        yield Row(name, ms[name], "ms")
        yield Row(f"{name}, peak memory", peak_mib(each), "MiB")
        yield Row(f"{name}, output", median(len(one.stdout) for one in each), "B")
    yield Row(f"LoopX {LOOPX}: resident runtime, peak memory", resident, "MiB")

    for name, ratio, target in (
        ("next and done, against LoopX's five", ms[_FIVE] / ms[_OURS], (14, 40)),
        ("next and done, against Task Master's three", ms[_THREE] / ms[_OURS], (None, None)),
        ("a turn within run, against turn run-once", ms[_THEIR_ONCE] / driven, (30, 200)),
        ("run --once, against turn run-once", ms[_THEIR_ONCE] / ms[_OUR_ONCE], (None, None)),
    ):
        yield Row(f"speed of {name}", ratio, "times", at_least=target[0], aim=target[1])


def _rotate(bench, rounds):
    samples, bare, driven = defaultdict(list), [], []
    stepped, once, task_master = bench.project(), bench.project(), TaskMaster(bench)
    with (
        closing(LoopX(bench, driven=False)) as five,
        closing(LoopX(bench, driven=True)) as run_once,
    ):
        five.set_up()
        run_once.set_up()
        for number in range(rounds):
            bare += [stepped.bare_python() for _ in range(3)]
            samples[_OURS].append(together(stepped.turn()))
            samples[_FIVE].append(five.turn())
            samples[_OUR_ONCE].append(once.measure("run", "--once", "--host-command", "true"))
            samples[_THEIR_ONCE].append(run_once.turn())
            whole = bench.project()
            driven += whole.driven_turns()
            whole.assert_spent(TODOS)
            if number % 2 == 0:  # Its turns take many seconds.
                samples[_THREE].append(task_master.turn())
        five.assert_settled()
        run_once.assert_settled()
        resident = five.resident_mib()
    stepped.assert_spent(rounds)
    once.assert_spent(rounds)
    return samples, bare, median(driven), resident
