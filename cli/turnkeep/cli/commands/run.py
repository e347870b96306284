"""`plan` and `run`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import click

from turnkeep.cli.commands import (
    background,
    delivery_options,
    host_options,
    notify,
    planning,
    pull_request,
)
from turnkeep.cli.commands.limit_options import limit_options, take_limits
from turnkeep.cli.running.interruption import Interrupted, interruptible
from turnkeep.cli.running.lifetime import enrolled, record_signal
from turnkeep.cli.running.progress import showing_progress
from turnkeep.cli.session import FILE, Session, command, together
from turnkeep.cli.text.output import OutputLost
from turnkeep.cli.text.status import status_screen
from turnkeep.core.admin.planning.drafting import PlanOptions, needs_plan
from turnkeep.core.admin.runs import finish_run
from turnkeep.core.admin.status import status
from turnkeep.core.base.commands import Command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import MAX_PARALLEL_CHECKS
from turnkeep.core.rules.budget import METERS
from turnkeep.core.turn.host.choosing import AskedHosts
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.run import RunEnd, end_host, run_goal
from turnkeep.core.turn.workers.running import MAX_WORKERS, WorkerOptions

_SHOWN_AT_THE_END = ("state", "reason", "until", "budget", "then", "review", "passed_before_work")
_NOT_REPEATED = ("once", "no_wait", "dry_run", "as_json", "goal", "store")
_OPENING = ("objective", "source", "replace", *(meter.name for meter in METERS))
"""The ledger has these once the goal is opened."""
_goal_options = together(
    click.argument("objective", required=False),
    click.option(
        "--from",
        "source",
        type=FILE,
        metavar="FILE",
        help="Plan from a specification or a plan; - for standard input.",
    ),
    click.option("--yes", is_flag=True, help="Approve the plan, and take each question's default."),
    click.option(
        "--replace", is_flag=True, help="Overwrite an unfinished goal's file. Its ledger stays."
    ),
    limit_options,
    host_options.options,
)


@command("plan", 'turnkeep plan "Reports can be exported as CSV" --usd 20', writes=True)
@_goal_options
def plan(session: Session, yes: bool, **given: Any) -> int:
    """Have a host draft a goal and its tests, for you to approve.

    turnkeep tests the plan first. The same command again never plans twice.
    """
    if given["objective"] is None and given["source"] is None:
        raise BadInput("bad_usage", "plan needs an objective.", "Give one, or --from FILE.")
    options = RunOptions(hosts=_open_goal(session, given, to_run=False))
    if (code := _plan(session, options, yes)) is not None:
        return code
    state = session.perform(status(session.caller))
    text = phrase("Goal {} has its plan.\nNext: {}", state["goal"], state["then"])
    session.emit({"event": "end", "exit": 0, "goal": state["goal"], "then": state["then"]}, text)
    return 0


@command("run", 'turnkeep run "Reports can be exported as CSV" --usd 20 --pr', writes=True)
@_goal_options
@click.option("--detach", is_flag=True, help="Go on in the background, with no terminal.")
@click.option("--once", is_flag=True, help="Stop after one turn.")
@click.option("--no-wait", is_flag=True, help="Exit 11 instead of sleeping.")
@click.option("--stay", is_flag=True, help="Sleep also when a person or more budget is needed.")
@click.option(
    "--workers", type=click.IntRange(1, MAX_WORKERS), metavar="N", help="Agents side by side."
)
@click.option(
    "--parallel-checks",
    type=click.IntRange(1, MAX_PARALLEL_CHECKS),
    metavar="N",
    help="Checks at once on this machine.",
)
@click.option("--setup", metavar="COMMAND", help="Prepares each worker's worktree.")
@click.option("--remote", metavar="NAME", help="The git remote for workers' work, or for --pr.")
@click.option("--branch", metavar="NAME", help="The branch there; by default turnkeep/GOAL.")
@click.option("--pr", is_flag=True, help="Open or update the pull request at the end.")
@delivery_options.switch_options
def run(
    session: Session,
    yes: bool,
    detach: bool,
    once: bool,
    no_wait: bool,
    stay: bool,
    workers: int | None,
    parallel_checks: int | None,
    setup: str | None,
    remote: str | None,
    branch: str | None,
    pr: bool,
    **given: Any,
) -> int:
    """Keep an agent working, turn after turn, until the goal is proved.

    With an OBJECTIVE, it first plans that goal, and asks you to approve it.
    After a crash or an interruption, run the same command again.
    """
    side_by_side = _worker_options(workers, setup, None if pr and not workers else remote, branch)
    hosts = _open_goal(session, given, to_run=True, commit=workers is not None)
    params = {
        name: it for name, it in click.get_current_context().params.items() if name not in _OPENING
    }
    session.wording.run_options = _to_repeat(params)
    session.caller = session.caller._replace(parallel_checks=parallel_checks)
    if pr:
        pull_request.before_run(session, remote)
    options = RunOptions(
        once=once or session.dry_run,
        wait=not (no_wait or session.dry_run),
        stay=stay,
        hosts=hosts,
        switches=delivery_options.asked(session.wiring.environment, **given),
    )
    notify.warn_of_faults(session)
    plans_here = not (detach and yes)  # In the background, no one could approve the plan.
    if plans_here and (unapproved := _plan(session, options, yes)) is not None:
        return unapproved
    if detach:
        session.wiring.machine.close()  # Planning has held locks that the new process needs.
        session.wiring.runs.close()
        return background.detach(session, params)
    with enrolled(session):
        code = _drive(session, options, side_by_side)
        return pull_request.after_run(session, code, remote) if pr and code < 128 else code


def _open_goal(
    session: Session, given: dict[str, Any], *, to_run: bool, commit: bool = False
) -> AskedHosts:
    """Takes its options out of `given`."""
    hosts = host_options.take_hosts(session, given)
    objective, source = given.pop("objective"), given.pop("source")
    plan_options = PlanOptions(take_limits(given), hosts, commit, given.pop("replace"))
    if objective is not None or source is not None:
        planning.open_goal(session, objective, source, plan_options, to_run=to_run)
    elif plan_options.limits or plan_options.replace:
        raise BadInput(
            "bad_usage",
            "--replace and the limits go with an objective.",
            phrase("Change this goal's limits with: {}", Command("budget", (), {})),
        )
    return hosts


def _plan(session: Session, options: RunOptions, yes: bool) -> int | None:
    """None once the goal is approved."""
    if not session.on_goal(needs_plan()):
        return None
    if session.dry_run:
        session.emit({"event": "end", "exit": 0}, "A host would now plan the goal.")
        return 0
    with enrolled(session):
        try:
            end = planning.until_approved(session, options, yes=yes)
        except Interrupted as interruption:
            return _interrupted(session, interruption)
        session.perform(finish_run(session.caller, session.wording.run_options, end))
    if end is not None and end is not planning.LEFT_TO_PERSON:
        _emit_end(session, end)
    return None if end is None else end.exit


def _drive(session: Session, options: RunOptions, side_by_side: WorkerOptions | None) -> int:
    caller = session.caller
    try:
        with interruptible(), showing_progress(session):
            if side_by_side is None:
                end = session.perform(run_goal(caller, options))
            else:
                from turnkeep.cli.running.workers import run_workers

                end = run_workers(session, side_by_side, options)
    except Interrupted as interruption:
        return _interrupted(session, interruption)
    session.perform(finish_run(caller, session.wording.run_options, end))
    _emit_end(session, end)
    return end.exit


def _interrupted(session: Session, interruption: Interrupted) -> int:
    session.perform(end_host(session.caller))
    record_signal(session, interruption.number)
    with suppress(OSError, OutputLost):  # The terminal may be gone.
        text = "Interrupted. Run the same command to carry on."
        session.emit({"event": "interrupted", "text": text}, text)
    return 128 + interruption.number


def _to_repeat(given: Mapping[str, Any]) -> dict[str, Any]:
    """Without these, the next run would work in another way, or as another agent."""
    return {name: value for name, value in given.items() if value and name not in _NOT_REPEATED}


def _worker_options(
    workers: int | None, setup: str | None, remote: str | None, branch: str | None
) -> WorkerOptions | None:
    if branch is not None and remote is None:
        fix = "Give it with --workers N and --remote NAME."
        raise BadInput("bad_usage", "--branch names the workers' branch on a remote.", fix)
    if workers is None and (setup is not None or remote is not None):
        raise BadInput("bad_usage", "--setup and --remote are for workers.", "Add --workers N.")
    return None if workers is None else WorkerOptions(workers, setup, remote, branch)


def _emit_end(session: Session, end: RunEnd) -> None:
    state = session.perform(status(session.caller))
    text = state["reason"] if end.verdict.decision == "run" else end.verdict.reason
    document: dict[str, object] = {"event": "end", "exit": int(end.exit), "text": text}
    document |= {name: value for name, value in state.items() if name in _SHOWN_AT_THE_END}
    if end.last is not None:
        document["last"] = end.last.document
    session.emit(document, lambda: "\n" + status_screen(state, session.show_time, session.wording))
