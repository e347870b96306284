"""SIGKILL for `run --workers`, or for one of its workers, and then only the same command again."""

import signal
import time
from contextlib import suppress
from random import Random

import psutil

from simulator.auditor import demand
from soak.trial import GOAL, HOST, STORES, trial_on
from support.processes import eventually

_TODOS = 24
_RUN = ("run", "--host-command", HOST, "--workers", 4, "--parallel-checks", 4)
_LATEST_SECONDS = 2


def soak(sizes):
    random, quota = Random(sizes.seed), -(-sizes.kills // len(STORES))
    for store in STORES:
        kills = queued = 0
        while kills < quota:
            with trial_on(store, _TODOS, _TODOS, commit=True) as trial:
                while kills < quota and _kill(trial, random):
                    kills += 1
                    queued += any(lease["place"] for lease in trial.rows()["leases"].values())
                trial.finish(trial.start(*_RUN), 0)
                _audit_branch(trial.project)
                trial.audit_no_waste()
            print(
                f"worker_kills: {store}: {kills} of {quota}, {queued} with turns in the merge "
                "queue; each turn joined once, and no second debit"
            )


def _kill(trial, random):
    """False if the run ended first."""
    process = trial.start(*_RUN)
    eventually(lambda: process.output.stat().st_size or process.poll() is not None, 300)
    time.sleep(random.uniform(0, _LATEST_SECONDS))
    workers = []
    with suppress(psutil.NoSuchProcess):
        if process.poll() is None:
            workers = psutil.Process(process.pid).children()
            (random.choice(workers) if workers and random.random() < 0.5 else process).kill()
    last = trial.finish(process, 0, 1, 2, -signal.SIGKILL)
    demand(process.returncode != 1 or last["error"] == "worker_lost", "no false alarm", last)
    # Before the workers have started, the only child to kill is git.
    demand(process.returncode != 2 or "exit status -9" in last["message"], "no false alarm", last)
    eventually(lambda: not any(map(_is_working, workers)), 60)
    return process.returncode != 0


def _is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _audit_branch(project):
    branch = f"turnkeep/{GOAL}"
    commits = project.git("log", "--format=%x00%s", "--name-only", f"main..{branch}")
    joined = sorted(commit.split() for commit in commits.split("\0")[1:])
    wanted = sorted(["Make", f"w{number}", f"w{number}"] for number in range(_TODOS))
    demand(joined == wanted, "each turn joins once, with only its own work", joined)
    project.git("merge", "-q", branch)
