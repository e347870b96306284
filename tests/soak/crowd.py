"""Many processes on one goal, with more todos than its budget can buy."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from soak.trial import RUN, TOKENS, trial_on

_WAITING, _OUT_OF_BUDGET = 11, 13


def soak(sizes):
    agents, turns = sizes.processes, sizes.processes * 5
    for store in ("sqlite", "postgresql"):
        with trial_on(store, turns + agents, turns) as trial, ThreadPoolExecutor(agents) as pool:
            began = time.monotonic()
            list(pool.map(partial(_work, trial), range(agents)))
            seconds = time.monotonic() - began
            trial.finish(trial.start(*RUN), _OUT_OF_BUDGET)
            trial.audit_no_waste()
            rows = trial.rows()
            print(
                f"crowd: {store}: {agents} processes spent {len(rows['debits'])} of {turns} turns "
                f"in {seconds:.0f} s, with up to {_most_open(rows)} open at once; no error, and "
                "no overdraft"
            )


def _work(trial, number):
    """Half of the agents are under `run`, and half type their own commands."""
    agent, exits = f"--agent=agent-{number}", (_WAITING, _OUT_OF_BUDGET)
    if number % 2:
        trial.finish(trial.start(*RUN, agent), *exits)
        return
    while (opened := trial.finish(trial.start("next", agent), 0, *exits))["decision"] == "run":
        trial.project.write(opened["todo"], "")
        trial.finish(trial.start("done", "--tokens", TOKENS, agent), 0)


def _most_open(rows):
    most = now = 0
    for event in rows["events"].values():
        now += (event["event"] == "turn") - (event["event"] == "debit")
        most = max(most, now)
    return most
