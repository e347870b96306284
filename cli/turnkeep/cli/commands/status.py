"""`status` and `report`."""

from turnkeep.cli.report import report_markdown
from turnkeep.cli.screen import status_screen
from turnkeep.cli.session import Session, command
from turnkeep.core.goal import status as standing


@command("status", "turnkeep status")
def status(session: Session) -> None:
    """What is proved, what it cost, what is stuck and what to type next."""
    document = session.perform(standing.status(session.caller))
    session.emit(document, lambda: status_screen(document, session.show_time))


@command("report", "turnkeep report > pull-request.md")
def report(session: Session) -> None:
    """The status and its evidence, as Markdown for a pull request."""
    document = session.perform(standing.evidence(session.caller))
    markdown = report_markdown(document, session.show_time)
    session.emit(document | {"markdown": markdown}, markdown)
