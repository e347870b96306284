"""The resident memory of one `run --host-command true`, read with `ps` as it reports its debits.

The project is not a repository, which makes its turns quicker.
"""

import json
import subprocess

from bench.rows import Row
from bench.workload import TODOS


def measure(bench):
    early, late = bench.size((100, 10_000), (10, 100))
    todos = late + TODOS  # It must still be running when it is measured.
    project, debits, mib = bench.project(git=False, todos=todos), 0, {}
    with project.start("run", "--json", "--host-command", "true", stderr=None) as run:
        for line in run.stdout:
            if json.loads(line).get("event") == "debit":
                debits += 1
                if debits in (early, late):
                    mib[debits] = _resident_mib(run.pid)
    assert run.returncode == 0, line
    project.assert_spent(todos)

    for turns, resident in mib.items():
        yield Row(f"run after {turns:,} turns", resident, "MiB")
    yield Row("the later over the earlier", mib[late] / mib[early], "times", at_most=1.2, aim=1)


def _resident_mib(pid):
    kib = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))
    assert kib, "It had already ended."
    return kib / 1024
