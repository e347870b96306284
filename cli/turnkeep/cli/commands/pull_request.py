"""`pr`, and the same at the end of `run`, which imports the rest only if it is asked to."""

import os

import click

from turnkeep.cli.running.lifetime import record_end
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.output import error_record
from turnkeep.core.base.problem import Problem


@command("pr", "turnkeep pr --remote origin", writes=True)
@click.option("--remote", metavar="NAME", help="The git remote; by default origin.")
@click.option("--base", metavar="BRANCH", help="The branch to merge into; by default yours.")
@click.option("--no-push", is_flag=True, help="Stop at the branch.")
def pr(session: Session, remote: str | None, base: str | None, no_push: bool) -> None:
    """Put the agents' work on a branch, and open its pull request."""
    _ship(session, remote, base, push=not no_push)


def before_run(session: Session, remote: str | None) -> None:
    from turnkeep.core.admin.shipping.pull_request import ShipOptions, require_shippable

    if to_do := session.perform(require_shippable(session.caller, ShipOptions(remote))):
        session.warn(f"warning: The run will end at a pushed branch. {session.wording(to_do)}")


def after_run(session: Session, exit: int, remote: str | None) -> int:
    """The run's own exit, unless that is success and the pull request failed."""
    try:
        _ship(session, remote, None, push=True, event="pull_request")
    except Problem as problem:
        said = error_record(problem.worded(session.wording))
        again = session.wording(session.caller.command("pr", remote=remote))
        text = f"No pull request: {said['message']}\n{said['fix']}\nTo try only that again: {again}"
        session.emit({"event": "pull_request", "text": text, **said}, text)
        if problem.code == "nothing_to_ship":
            return exit
        record_end(session, problem.exit, f"No pull request: {said['message']}", said["fix"])
        return exit or problem.exit
    return exit


def _ship(
    session: Session, remote: str | None, base: str | None, *, push: bool, event: str | None = None
) -> None:
    from turnkeep.cli.text.pull_request import body, summary
    from turnkeep.core.admin.shipping.pull_request import ShipOptions, ship

    folders = {
        session.wiring.environment.get("HOME", "").rstrip("/"): "~",
        str(session.wiring.home.path): "STATE",
        session.caller.root: ".",
    }
    places = folders | {os.path.realpath(it): name for it, name in folders.items() if it}
    shipped = session.perform(
        ship(
            session.caller,
            ShipOptions(remote, base, push),
            lambda report, shipped: body(report, shipped, session.show_time, places),
        )
    )
    text = summary(shipped, session.wording)
    to_do = shipped["to_do"] and session.wording(shipped["to_do"])
    as_event = {"event": event, "text": text} if event else {}
    session.emit({**as_event, **shipped, "to_do": to_do}, text)
