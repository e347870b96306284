"""What one command costs: its time, its peak memory and its output."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

_LAUNCHER = (sys.executable, "-I", "-S", Path(__file__).with_name("launcher.py"))


class Sample(NamedTuple):
    ms: float
    mib: float
    stdout: bytes

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


def sample(command, cwd, env, *, stdin=b"", exit=0):
    words = list(map(str, command))
    with TemporaryFile() as report, TemporaryFile() as out, TemporaryFile() as err:
        launch = [*_LAUNCHER, str(report.fileno()), *words]
        streams = {"input": stdin, "stdout": out, "stderr": err, "pass_fds": [report.fileno()]}
        subprocess.run(launch, cwd=cwd, env=env, **streams)
        figures, stdout, stderr = map(_content, (report, out, err))
    said = (stdout[-2000:] + stderr[-2000:]).decode(errors="replace")
    assert figures, f"{words[0]} did not start\n{said}"
    ms, mib, status = map(float, figures.split())
    assert status == exit, f"exit {status:.0f}: {shlex.join(words)}\n{said}"
    return Sample(ms, mib, stdout)


def together(samples):
    """Several commands as one sample."""
    ms, mib, stdout = zip(*samples, strict=True)
    return Sample(sum(ms), max(mib), b"".join(stdout))


def timed(function, *arguments):
    """The milliseconds of a call in this process, and its answer."""
    start = time.perf_counter()
    answer = function(*arguments)
    return (time.perf_counter() - start) * 1000, answer


def median_ms(samples):
    return median(each.ms for each in samples)


def peak_mib(samples):
    return max(each.mib for each in samples)


def _content(file):
    file.seek(0)
    return file.read()
