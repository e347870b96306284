"""`pr`, and the same at the end of `run`."""

from turnkeep.cli.session import Session


def before_run(session: Session, remote: str | None) -> None:
    from turnkeep.core.admin.pull_request import require_a_way_out

    session.perform(require_a_way_out(session.caller, remote or "origin"))


def after_run(session: Session, exit: int, remote: str | None, branch: str | None) -> int:
    session.warn("warning: No pull request was opened.")
    return exit
