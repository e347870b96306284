"""Fingerprint and `protect` of an unchanged, committed tree, in turn with `git status`.

Both are calls of the installed adapter, so they include its git processes but not Python's start.
One seal protects `tests/**`, a tenth of the files, and another protects them all.
"""

import os
import time
from collections import defaultdict
from statistics import median

from bench.meter import median_ms, peak_mib, timed
from bench.rows import Row

_IN_A_FOLDER = 50


def measure(bench):
    files, project = bench.size(50_000, 1000), bench.empty_project()
    for number in range(files):
        project.write(_path(number), f"VALUE = {number}\n" * 20)
    time.sleep(1.1)  # git rereads any file that is no older than its index.
    project.commit_all()

    root, ms = str(project.root), defaultdict(list)
    with project.wiring() as wiring:
        tree = wiring.tree
        assert len(tree.files(root)) == files
        before = tree.fingerprint(root)
        tenth, whole = (tree.seal(root, (glob,)).content for glob in ("tests/**", "**"))
        calls = {
            "git status": (lambda: project.git("status", "--porcelain"), ""),
            "fingerprint": (lambda: tree.fingerprint(root), before),
            "protect a tenth": (lambda: tree.breaches(root, tenth), []),
            "protect all": (lambda: tree.breaches(root, whole), []),
        }
        for _ in range(bench.size(9, 3)):
            for name, (call, expected) in calls.items():
                took, answer = timed(call)
                assert answer == expected, (name, answer)
                ms[name].append(took)

        project.write(_path(0), "VALUE = 9\n" * 20)  # Of the same size as it was.
        assert tree.fingerprint(root) != before
        for seal in (tenth, whole):
            assert [breach.path for breach in tree.breaches(root, seal)] == [_path(0)]

    status = median(ms.pop("git status"))
    yield Row(f"git status, {files:,} files", status, "ms")
    for name, samples in ms.items():
        yield Row(f"{name}, over git status", median(samples) / status, "times", at_most=3)
    yield from _large_file(bench)


def _large_file(bench):
    """`turnkeep status` of a proved goal, which takes the fingerprint, without and with it."""
    project, megabytes = bench.empty_project(), bench.size(300, 20)
    project.run("init", "Ship it", "--check", "true")
    project.commit_all()
    project.run("next", exit=10)
    inside, outside = project.root / "dump.bin", project.folder / "dump.bin"
    with outside.open("wb") as file:
        for _ in range(megabytes):
            file.write(os.urandom(1_000_000))
    without, beside = [], []
    for _ in range(bench.size(15, 3)):
        without.append(project.measure("status", "--json"))
        outside.rename(inside)
        beside.append(project.measure("status", "--json"))
        inside.rename(outside)
    assert (without[-1].json["state"], beside[-1].json["state"]) == ("proved", "ready")
    name = f"status with an untracked {megabytes} MB file"
    yield Row(f"{name}, over none", median_ms(beside) / median_ms(without), "times", at_most=1.2)
    yield Row(f"{name}, more memory", peak_mib(beside) - peak_mib(without), "MiB", at_most=1)


def _path(number):
    folder = number // _IN_A_FOLDER
    return f"{'src' if folder % 10 else 'tests'}/package_{folder}/module_{number}.py"
