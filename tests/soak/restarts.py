"""PostgreSQL is restarted under four runs, by turns cleanly and as after a crash."""

import time
from random import Random

from soak.trial import RUN, trial_on
from support.postgres import shared_server

_AGENTS = 4
_WAITING = 11


def soak(sizes):
    random, restarts = Random(sizes.seed), 0
    while restarts < sizes.restarts:
        todos = 12 * min(10, sizes.restarts - restarts) + 10
        with trial_on("postgresql", todos, todos) as trial:
            runs = [trial.start(*RUN, f"--agent=agent-{number}") for number in range(_AGENTS)]
            while restarts < sizes.restarts:
                trial.await_debits(runs, 3)
                time.sleep(random.uniform(0, 0.05))
                if not (running := sum(run.poll() is None for run in runs)):
                    break
                restarts += 1
                shared_server().restart(crash=restarts % 2)
                trial.audit()
                print(
                    f"restarts: {restarts} of {sizes.restarts}, under {running} runs; all "
                    f"{len(trial.receipts)} acknowledged receipts of this goal are there"
                )
            for run in runs:
                trial.finish(run, 0, _WAITING)
            trial.finish(trial.start(*RUN), 0)
            trial.audit_no_waste()
    print("restarts: every run carried on by itself; nothing lost, and no second debit")
