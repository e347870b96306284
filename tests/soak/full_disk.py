"""The ledger's disk fills up under a run. It is a small tmpfs, which only this part can see."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

from simulator.auditor import demand
from soak.trial import RUN, trial_on
from support.postgres import Server

_DAMAGED = 5
_PATIENCE = 60


def soak(sizes):
    if not shutil.which("unshare"):
        sys.exit("full_disk: this part needs Linux's `unshare`. Name the other parts to run them.")
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    inner = [sys.executable, "-u", "-m", __name__, str(sizes.fillings), str(sizes.seed)]
    if subprocess.run(["unshare", *as_user, "--mount", *inner]).returncode:
        sys.exit("full_disk: failed.")


def _main(fillings, seed):
    random, todos = Random(seed), 40 * fillings
    for store in ("file", "sqlite"):
        with (
            tempfile.TemporaryDirectory(prefix="turnkeep-disk-") as folder,
            _small_disk(Path(folder), 32 + todos // 8) as disk,
            trial_on(store, todos, todos, disk / "state") as trial,
        ):
            _fill_under_runs(store, trial, disk, fillings, random, revive=lambda: None)
    server = Server()
    try:
        with _small_disk(server.folder / "data", 160) as disk:
            server.start()
            with trial_on(server.url(), todos, todos) as trial:
                revive = lambda: server.restart(crash=True)  # noqa: E731
                _fill_under_runs("postgresql", trial, disk, fillings, random, revive)
    finally:
        server.remove()


def _fill_under_runs(store, trial, disk, fillings, random, revive):
    errors = Counter()
    for filling in range(1, fillings + 1):
        run = trial.start(*RUN)
        trial.await_debits([run], 2)
        with _filled(disk, spare=4096 * random.randrange(12)), suppress(subprocess.TimeoutExpired):
            run.wait(_PATIENCE)  # It waits for a database that the full disk has brought down.
        revive()
        demand(run.poll() != 0, "the test has teeth", "the run never met the full disk")
        run.terminate()
        reply = trial.finish(run, _DAMAGED, 143)
        errors[reply.get("error", "waited for the database")] += 1
        trial.audit()
        print(
            f"full_disk: {store}: {filling} of {fillings}; all {len(trial.receipts)} acknowledged "
            f"receipts are there; {dict(errors)}"
        )
    trial.finish(trial.start(*RUN), 0)
    trial.audit_no_waste()
    print(f"full_disk: {store}: the same command finished the goal, with no turn wasted")


@contextmanager
def _small_disk(folder, megabytes):
    """Takes the folder's place, with all that it holds."""
    with tempfile.TemporaryDirectory() as aside:
        subprocess.check_call(["cp", "-a", folder, f"{aside}/copy"])
        subprocess.check_call(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "none", folder])
        subprocess.check_call(["cp", "-a", f"{aside}/copy/.", folder])
    try:
        yield folder
    finally:
        subprocess.check_call(["umount", "--lazy", folder])


@contextmanager
def _filled(disk, spare):
    with open(disk / "ballast", "wb", buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        ballast.truncate(ballast.tell() - spare)
    yield
    (disk / "ballast").unlink()


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
