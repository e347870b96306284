"""Whether a run is alive, was interrupted or has stopped, and what the goal's state is then."""

from collections.abc import Sequence
from typing import NamedTuple

from turnkeep.core.base.commands import Command, MergeCommand
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Stop
from turnkeep.core.model.ids import is_worker_of
from turnkeep.core.model.run_process import RunProcess
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Lease
from turnkeep.core.rules.guard import goal_state
from turnkeep.core.rules.next_step import next_command

NEEDS_ONLY_A_RUN = ("ready", "waiting")


class Standing(NamedTuple):
    state: str
    reason: str
    until: float | None
    then: Command | MergeCommand
    running: bool
    interrupted: bool
    stopped: Stop | None


def standing(caller: Caller, summary: Summary, runs: Sequence[RunProcess]) -> Standing:
    """`runs` are this machine's. Another's is known to be gone only once its lease expires."""
    orphans = [each for each in summary.open_turns if _has_lost_its_run(each, runs, summary.now)]
    attended = [each for each in summary.leases if each not in orphans or each.retry_at]
    state, verdict = goal_state(summary)
    if state == "working" and goal_state(summary._replace(leases=attended))[0] != "working":
        state = "ready"
    running, stop = any(run.alive and not run.finished for run in runs), summary.head.stop
    if stop and (state == "proved" or stop["turns"] != summary.head.turns):
        stop = None
    reason, then = verdict.reason, next_command(caller, summary, state)
    if state in NEEDS_ONLY_A_RUN and (stop or orphans):
        reason = stop["reason"] if stop else f"The run that held turn {orphans[0].turn} is gone."
        then = resume_command(caller, runs, stop["agent"] if stop else orphans[0].agent)
    elif state in NEEDS_ONLY_A_RUN and running and not summary.active_blockers:
        then = caller.command("log", follow=True)
    return Standing(state, reason, verdict.until, then, running, bool(orphans), stop)


def resume_command(caller: Caller, runs: Sequence[RunProcess], agent: str) -> Command:
    if (run := run_of(agent, runs)) is None:
        return caller.command("run")
    return caller.command("run", **{**run.options, "detach": run.log is not None})


def run_of(agent: str, runs: Sequence[RunProcess]) -> RunProcess | None:
    own = (run for run in reversed(runs) if agent == run.agent or is_worker_of(run.agent, agent))
    return max(own, key=lambda run: run.alive, default=None)


def _has_lost_its_run(lease: Lease, runs: Sequence[RunProcess], now: float) -> bool:
    run = run_of(lease.agent, runs)
    gone = lease.expires_at <= now if run is None else not (run.alive or run.finished)
    return gone and bool(lease.by_run)
