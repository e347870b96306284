"""`review`."""

from typing import Any

from turnkeep.cli.commands import host_options
from turnkeep.cli.running.interruption import Interrupted, interruptible
from turnkeep.cli.running.progress import showing_progress
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.status import status_screen
from turnkeep.core.admin.runs import begin_review
from turnkeep.core.admin.status import status
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.reviewing import review_now
from turnkeep.core.turn.run import end_host

_SHOWN = ("state", "reason", "requirements", "review", "budget", "then")


@command("review", "turnkeep review", writes=True)
@host_options.options
def review(session: Session, **hosts: Any) -> int:
    """Have the work reviewed now, against each requirement.

    It costs a turn, and each objection becomes a todo. The exit code is 3 unless it passes.
    """
    asked = host_options.take_hosts(session, hosts)._replace(for_review=True)
    caller, options = session.caller, RunOptions(wait=not session.dry_run, hosts=asked)
    try:
        with interruptible(), showing_progress(session):
            session.perform(begin_review(caller))
            end = session.perform(review_now(caller, options))
    except Interrupted as interruption:
        session.perform(end_host(caller))
        return 128 + interruption.number
    state, said = session.perform(status(caller)), end.verdict.reason
    document: dict[str, object] = {"event": "end", "exit": int(end.exit), "text": said}
    document |= {name: value for name, value in state.items() if name in _SHOWN}
    session.emit(
        document, lambda: f"{said}\n\n{status_screen(state, session.show_time, session.wording)}"
    )
    return end.exit
