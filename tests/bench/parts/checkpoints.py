"""A checkpoint of a committed tree in which ten files have just changed, in turn with `git status`.

It is a call of the installed adapter, so it includes its git processes but not Python's start.
Then an untracked 300 MB file is added, which only the next checkpoint should have to read.
"""

import os
import time
from statistics import median

from bench.meter import timed
from bench.rows import Row


def measure(bench):
    files, project = bench.size(50_000, 1000), bench.empty_project()
    project.write(".gitignore", "*.log\nbuild/\n")
    for number in range(files):
        project.write(_path(number), f"VALUE = {number}\n" * 20)
    time.sleep(1.1)  # git rereads any file that is no older than its index.
    project.commit_all()

    with project.wiring() as wiring:
        port, root = wiring.checkpoints, str(project.root)

        def rounds(last):
            statuses, checkpoints = [], []
            for _ in range(bench.size(9, 3)):
                for number in range(0, files, files // 10):
                    project.write(_path(number), f"VALUE = {time.time_ns()}\n")
                statuses.append(timed(lambda: project.git("status", "--porcelain"))[0])
                took, now = timed(lambda last=last: port.take("goal", root, "t1", last))
                assert len(port.compare("goal", last, now)) == 10
                checkpoints.append(took)
                last = now
            return median(statuses), median(checkpoints)

        took, first = timed(lambda: port.take("goal", root, "t1", None))
        yield Row(f"first checkpoint, {files:,} files", took, "ms")
        status, checkpoint = rounds(first)
        yield Row(f"git status, {files:,} files, ten changed", status, "ms")
        yield Row("checkpoint, over git status", checkpoint / status, "times", at_most=3)

        project.write("dump.bin", "")
        os.truncate(project.root / "dump.bin", bench.size(300, 20) * 1_000_000)
        time.sleep(0.1)
        status, checkpoint = rounds(port.take("goal", root, "t1", None))
        yield Row("the same beside a large untracked file", checkpoint / status, "times", at_most=3)


def _path(number):
    return f"src/package_{number // 50}/module_{number}.py"
