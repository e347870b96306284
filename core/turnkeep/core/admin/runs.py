"""A run as a person handles it: starting one in the background, stopping one, and how one ended."""

from collections.abc import Mapping
from typing import NamedTuple

from turnkeep.core.base.commands import OptionValue, phrase
from turnkeep.core.base.problem import (
    BadInput,
    Damaged,
    Exit,
    HostUnavailable,
    Problem,
    Refused,
)
from turnkeep.core.base.program import Steps, program, unwrapped
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.summary import read_summary, read_summary_and_tree
from turnkeep.core.ledger.transaction import amend
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.run_process import RunExit, RunProcess
from turnkeep.core.ports.clock import Sleep
from turnkeep.core.ports.ledger import Scan
from turnkeep.core.ports.runs import EnrolRun, InterruptRun, ListRuns, PollRun, StartRun
from turnkeep.core.rules.guard import goal_state
from turnkeep.core.rules.liveness import run_of
from turnkeep.core.rules.next_step import workers_command
from turnkeep.core.turn.alerts.notices import send_last_notices
from turnkeep.core.turn.alerts.stopping import log_stop
from turnkeep.core.turn.run import RunEnd, become_only_run, end_host

_POLL = 0.1
_POLLS_TO_START = 600
_POLLS_BEFORE_A_TURN = 100
_POLLS_AT_WORK = 15
_POLLS_TO_STOP = 600
_ORDERLY = (Exit.OK, Exit.CHECK_FAILED, Exit.WAITING, Exit.NEEDS_PERSON, Exit.OUT_OF_BUDGET)
_PROBLEMS: dict[int, type[Problem]] = {
    kind.exit: kind for kind in (BadInput, Refused, Damaged, HostUnavailable)
}


class Started(NamedTuple):
    pid: int | None
    log: str | None = None
    ended: RunExit | None = None
    """Set if it is over already, as when the goal was proved at once."""


@program
def begin_run(caller: Caller, options: Mapping[str, OptionValue]) -> Steps[None]:
    """Make this process the run that `status` sees and that `stop` ends."""
    yield from become_only_run(caller)
    yield from EnrolRun(caller.agent, options)
    if (yield from read_head()).stop:
        yield from amend(lambda txn: txn.update(stop=None))


@program
def begin_review(caller: Caller) -> Steps[None]:
    """Let `stop` end this process. How the agent's last run ended, and its options, are kept."""
    yield from become_only_run(caller)
    last = run_of(caller.agent, (yield from ListRuns()))
    yield from EnrolRun(caller.agent, last.options if last else {}, last is None or last.finished)


@program
def finish_run(
    caller: Caller, options: Mapping[str, OptionValue], end: RunEnd | None
) -> Steps[None]:
    """A proof, a gate and the budget's end have their own events. Other needs get `stopped`."""
    if end is not None and end.exit == Exit.NEEDS_PERSON:
        holds = (yield from read_summary(caller)).active_blockers.values()
        if not any(hold.gate for hold in holds):
            yield from amend(lambda txn: log_stop(txn, caller, end.verdict.reason))
    yield from send_last_notices(caller)
    yield from EnrolRun(caller.agent, options, finished=True)


@program
def list_runs() -> Steps[list[RunProcess]]:
    return (yield from ListRuns())


@program
def start_run(caller: Caller, options: Mapping[str, OptionValue] | None = None) -> Steps[Started]:
    """Start `run` in the background, and watch its first seconds. A failure in them is raised.

    Without options, it runs on the goal's approved host, with workers if the goal has them.
    """
    yield from require_person(caller, "start a run in the background")
    live = [run.agent for run in (yield from ListRuns()) if run.alive and not run.finished]
    if caller.agent in live:
        raise Refused(
            "already_running",
            f"A run of this goal is already live for the agent {caller.agent}.",
            phrase(
                "Watch it with: {}\nEnd it with: {}",
                caller.command("log", follow=True),
                caller.command("stop"),
            ),
        )
    command = caller.command("run", **options or {})
    if options is None:
        summary = yield from read_summary_and_tree(caller)
        if summary.head.branch and (summary.unmerged or summary.open_turns):
            command = workers_command(caller, summary.head.branch)
    if (pid := (yield from StartRun(command, caller.root))) is None:
        return Started(None)
    started = yield from _watch(caller, pid)
    if (ended := started.ended) and ended.status not in _ORDERLY:
        raise _PROBLEMS.get(ended.status, Problem)(
            "run_failed",
            f"The run ended at once, with exit code {ended.status}.\n{ended.output}",
            "Nothing is running. Put that right, then start it again.",
        )
    return started


def _watch(caller: Caller, pid: int) -> Steps[Started]:
    """Until it ends, or has been at work for a moment. Its first checks may take too long."""
    log, enrolled, at_work = None, 0, 0
    for _ in range(_POLLS_TO_START):
        yield from Sleep(_POLL)
        ended = yield from PollRun(pid)
        for run in (yield from ListRuns()):
            if run.pid == pid:
                log, enrolled = run.log, enrolled + 1
                at_work += goal_state((yield from read_summary(caller)))[0] != "ready"
        if ended or enrolled >= _POLLS_BEFORE_A_TURN or at_work >= _POLLS_AT_WORK:
            break
    return Started(pid, log, ended)


@program
def stop_runs(caller: Caller, agent: str | None = None) -> Steps[list[RunProcess]]:
    """End the goal's runs on this machine, or one agent's, and wait. Open turns stay open."""
    yield from require_person(caller, "stop a run")
    runs = [run for run in (yield from ListRuns()) if agent in (None, run.agent)]
    ended = [run for run in runs if run.alive]
    for run in ended:
        yield from _stop(run)
    for state in (yield from Scan(AgentState)):  # The host of a run that was killed works on.
        if state.host_call and (killed := run_of(state.agent, runs)) and not killed.alive:
            yield from unwrapped(end_host(caller._replace(agent=state.agent)))
            ended += [] if killed in ended else [killed]
    if not ended:
        raise Refused(
            "not_running",
            "No run of this goal is alive on this machine.",
            phrase("To hold back every agent, on any machine: {}", caller.command("pause")),
        )
    return ended


def _stop(run: RunProcess) -> Steps[None]:
    if (reached := (yield from InterruptRun(run.agent))) is None:
        return
    for _ in range(_POLLS_TO_STOP if reached else 1):
        yield from Sleep(_POLL)
        if not any(each.alive and each.pid == run.pid for each in (yield from ListRuns())):
            return
    raise Refused(
        "not_stopped",
        f"The run of {run.agent}, process {run.pid}, "
        + ("has not ended yet." if reached else "is another user's, or in another container."),
        "End it where it runs, with Ctrl-C or `kill`. No work is lost.",
    )
