"""`run`."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import click

from turnkeep.adapters.hosts import NAMES, every_host
from turnkeep.cli.commands import background, delivery_options, pull_request
from turnkeep.cli.running.interruption import Interrupted, interruptible
from turnkeep.cli.running.lifetime import enrolled, record_signal
from turnkeep.cli.running.progress import showing_progress
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.output import OutputLost
from turnkeep.cli.text.status import status_screen
from turnkeep.core.admin.runs import finish_run
from turnkeep.core.admin.status import status
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.turn.host.choosing import AskedHosts
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.run import RunEnd, end_host, run_goal
from turnkeep.core.turn.workers import MAX_WORKERS, WorkerOptions

_SHOWN_AT_THE_END = ("state", "reason", "until", "budget", "then")
_NOT_REPEATED = ("once", "no_wait", "stay", "dry_run", "as_json", "goal", "store")
_PLAIN_COMMAND = next(host.plain_command for host in every_host() if host.plain_command)


@command("run", f"turnkeep run --host-command '{_PLAIN_COMMAND}'", writes=True)
@click.option("--host", type=click.Choice(NAMES), help="By default, the one installed.")
@click.option("--model", metavar="NAME", help="The host's model.")
@click.option("--host-arg", metavar="ARG", multiple=True, help="One more for the host.")
@click.option("--host-command", metavar="COMMAND", help="Any program, given the brief as input.")
@click.option("--host-acp", metavar="COMMAND", help="Any agent with the Agent Client Protocol.")
@click.option(
    "--fallback",
    type=click.Choice(NAMES),
    multiple=True,
    help="One more host, for when those before it are out.",
)
@click.option("--detach", is_flag=True, help="Go on in the background, with no terminal.")
@click.option("--once", is_flag=True, help="Stop after one turn.")
@click.option("--no-wait", is_flag=True, help="Exit 11 instead of sleeping.")
@click.option("--stay", is_flag=True, help="Sleep also when a person or more budget is needed.")
@click.option(
    "--workers", type=click.IntRange(1, MAX_WORKERS), metavar="N", help="Agents side by side."
)
@click.option("--setup", metavar="COMMAND", help="Prepares each worker's new worktree.")
@click.option("--remote", metavar="NAME", help="The git remote for workers' work, or for --pr.")
@click.option("--branch", metavar="NAME", help="The branch there; by default turnkeep/GOAL.")
@click.option("--pr", is_flag=True, help="Open or update the pull request at the end.")
@delivery_options.switch_options
def run(
    session: Session,
    host: str | None,
    model: str | None,
    host_arg: tuple[str, ...],
    host_command: str | None,
    host_acp: str | None,
    fallback: tuple[str, ...],
    detach: bool,
    once: bool,
    no_wait: bool,
    stay: bool,
    workers: int | None,
    setup: str | None,
    remote: str | None,
    branch: str | None,
    pr: bool,
    **switches: str | None,
) -> int:
    """Drive a host, turn after turn, until the goal is proved.

    After a crash or an interruption, run the same command again.
    """
    hosts = AskedHosts(
        _asked_host(HostChoice(host, model, host_arg, command=host_command, acp=host_acp)), fallback
    )
    if not session.as_json and sys.stdin.isatty() and sys.stdout.isatty():
        session.wiring.ask_which_host = _ask_which_host
    side_by_side = _worker_options(workers, setup, None if pr and not workers else remote, branch)
    session.wording.run_options = _to_repeat(click.get_current_context().params)
    if pr:
        pull_request.before_run(session, remote)
    options = RunOptions(
        once or session.dry_run, not (no_wait or session.dry_run), stay, hosts=hosts
    )
    options = options._replace(
        switches=delivery_options.asked(session.wiring.environment, **switches)
    )
    if detach:
        return background.detach(session, click.get_current_context().params)
    with enrolled(session):
        code = _drive(session, options, side_by_side)
        return pull_request.after_run(session, code, remote, branch) if pr and code < 128 else code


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
        session.perform(end_host(caller))
        record_signal(session, interruption.number)
        with suppress(OSError, OutputLost):  # The terminal may be gone.
            text = "Interrupted. Run the same command to carry on."
            session.emit({"event": "interrupted", "text": text}, text)
        return 128 + interruption.number
    session.perform(finish_run(caller, session.wording.run_options, end))
    _emit_end(session, end)
    return end.exit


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


def _asked_host(asked: HostChoice) -> HostChoice:
    if asked.command is not None and (
        asked != HostChoice(command=asked.command) or not asked.command.strip()
    ):
        raise BadInput(
            "bad_usage",
            "--host-command needs a command, and goes with no other option of a host.",
            "Put the model and the arguments in the command itself.",
        )
    if asked.acp is not None and (asked.name is not None or not asked.acp.strip()):
        raise BadInput(
            "bad_usage",
            "--host-acp needs a command, and does not go with --host.",
            "Name one host.",
        )
    return asked


def _ask_which_host(installed: Sequence[str]) -> str:
    return str(click.prompt("Which host?", type=click.Choice(installed)))


def _emit_end(session: Session, end: RunEnd) -> None:
    state = session.perform(status(session.caller))
    text = state["reason"] if end.verdict.decision == "run" else end.verdict.reason
    document: dict[str, object] = {"event": "end", "exit": int(end.exit), "text": text}
    document |= {name: value for name, value in state.items() if name in _SHOWN_AT_THE_END}
    if end.last is not None:
        document["last"] = end.last.document
    session.emit(document, lambda: "\n" + status_screen(state, session.show_time, session.wording))
