"""Real processes for the stores' tests, and the work that they do."""

import multiprocessing
import os
import resource
import signal
import sys
from contextlib import contextmanager
from itertools import count

from adapters.stores.ledgers import DEBITS, GOAL, NOTES, TOTALS, debit, everything, notes, opened
from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.archive import DiskArchive
from turnkeep.core.base.problem import Problem

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    [f"turnkeep.adapters.stores.{name}" for name in ("file", "sqlite.schema", "postgres")]
)
FILE_EVENTS = {"open", "os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir"}


@contextmanager
def running(job, *arguments):
    process = processes.Process(target=job, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def exit_of(job, *arguments):
    with running(job, *arguments) as process:
        process.join(120)
        return process.exitcode


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def killed_at(step, folder, job, *arguments):
    """Do the job, but die just before its `step`th operation on a path in `folder`."""
    steps = count()

    def watch(event, details):
        if event in FILE_EVENTS and str(folder) in str(details[0]) and next(steps) == step:
            die()

    sys.addaudithook(watch)
    job(*arguments)


def with_room_for(size, job, *arguments):
    """Do the job where no file can grow past `size`, and exit as a command would."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        job(*arguments)
    except Problem as problem:
        sys.exit(problem.exit if problem.code == "store_unusable" else 1)


def race(kind, place, start, keys, limit):
    start.wait(120)
    for key in keys:
        with opened(kind, place) as store:
            everything(store, TOTALS)
            debit(store, key, limit=limit)


def debit_for_ever(kind, place, prefix, acknowledge, growth=0):
    with opened(kind, place) as store:
        for number in count():
            debit(store, f"{prefix}-{number}", text="x" * (200 + growth * number))
            acknowledge.send(f"{prefix}-{number}")


def debit_many(kind, place, many):
    with opened(kind, place) as store, store.writing(GOAL) as rows:
        if rows.get(DEBITS, "many-0") is None:
            spent = (rows.get(TOTALS, "all") or {"spent": 0})["spent"]
            rows.put(DEBITS, notes(*(f"many-{n}" for n in range(many)), text="x" * 100))
            rows.put(TOTALS, {"all": {"spent": spent + many}})


def die_while_writing(kind, place):
    with opened(kind, place) as store, store.writing(GOAL) as rows:
        rows.put(NOTES, notes(*map(str, range(1100))))
        die()


def exclaim(ledger):
    """A migration, which shows if it is applied twice."""
    if hasattr(ledger, "execute"):
        ledger.execute("UPDATE notes SET text = text || '!'")
    else:
        ledger.put(NOTES, {key: {"text": ledger.get(NOTES, key)["text"] + "!"} for key in "ab"})


def upgrade(kind, place, *migrations):
    with opened(kind, place, migrations=migrations) as store:
        everything(store)


def exclaim_and_die(ledger):
    exclaim(ledger)
    die()


def publish(home, file, content):
    DiskArchive(Home(home)).publish(GOAL, file, content)
