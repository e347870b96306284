"""`status`, `report` and `log`."""

import click

from turnkeep.adapters.hosts.logs import host_outputs
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.report import report_markdown
from turnkeep.cli.text.status import event_line, status_screen
from turnkeep.core.admin import status as standing
from turnkeep.core.admin.views import history
from turnkeep.core.admin.views.history import TurnHistory
from turnkeep.core.base.problem import BadInput
from turnkeep.core.delivery.brief import brief_of
from turnkeep.core.delivery.prose import brief_text, failure_text
from turnkeep.core.model.head import Event

_OUTPUT_BYTES = 16 * 1024


@command("status", "turnkeep status")
def status(session: Session) -> None:
    """What is proved, what it cost, what is stuck and what to type next."""
    document = session.perform(standing.status(session.caller))
    session.emit(document, lambda: status_screen(document, session.show_time, session.wording))


@command("report", "turnkeep report > pull-request.md")
def report(session: Session) -> None:
    """The status and its evidence, as Markdown for a pull request."""
    from turnkeep.core.admin.report import goal_report

    document = session.perform(goal_report(session.caller))
    markdown = report_markdown(document, session.show_time)
    session.emit({**document, "markdown": markdown}, markdown)


@command("log", "turnkeep log --all")
@click.option(
    "--all", "everything", is_flag=True, help=f"Not only the last {history.LOGGED} events."
)
@click.option("--turn", metavar="ID", help="Show all that is known of one turn, whoever held it.")
@click.option("--follow", is_flag=True, help="Go on showing the run until it ends.")
def log(session: Session, everything: bool, turn: str | None, follow: bool) -> None:
    """Show what has happened, oldest first."""
    if follow and turn is not None:
        raise BadInput("bad_usage", "--follow shows a run, and not one turn.", "Leave one out.")
    if turn is not None:
        past = session.on_goal(history.turn_history(turn))
        outputs = host_outputs(
            session.wiring.home, session.caller.goal, past["turn"], _OUTPUT_BYTES
        )
        session.emit(
            {**past, "host_output": outputs}, lambda: _history_text(session, past, outputs)
        )
    elif follow:
        from turnkeep.cli.commands import background

        latest = [] if everything else session.on_goal(history.latest_events())
        background.follow(session, _NewEvents(session, latest[0].number - 1 if latest else 0).show)
    elif everything:
        _NewEvents(session, 0).show()
    else:
        events = session.on_goal(history.latest_events())
        _emit(session, events)
        if events and events[0].number > 1:
            whole = session.caller.command("log", all=True)
            session.warn(f"For the earlier events too: {session.wording(whole)}")


class _NewEvents:
    def __init__(self, session: Session, seen: int) -> None:
        self._session = session
        self._seen = seen

    def show(self) -> None:
        while events := self._session.on_goal(history.events_after(self._seen)):
            _emit(self._session, events)
            self._seen = events[-1].number


def _emit(session: Session, events: list[Event]) -> None:
    zone = session.wiring.clock.zone()
    for event in events:
        entry = event.entry
        session.emit(entry, event_line(entry, zone))


def _history_text(session: Session, past: TurnHistory, outputs: list[str]) -> str:
    blocks = [
        f"Turn {past['turn']} on {past['todo']}, by {past['agent']}, at "
        f"{session.show_time(past['at'])}: {past['state']}. {past['reason']}",
    ]
    for sent in past["deliveries"]:
        when = session.show_time(sent["at"])
        heading = f"# Delivered at {when}: {sent['delivery']}, {sent['size']:,} bytes"
        blocks.append(f"{heading}\n{sent['output'].rstrip()}")
    if past["capture"] is None:
        blocks.append("Its capture is gone.")
    elif not past["deliveries"]:
        blocks.append(brief_text(brief_of(past["capture"])))
    blocks += [f"# Host call {n}\n{text.rstrip()}" for n, text in enumerate(outputs, 1)]
    for attempt in past["attempts"]:
        findings = "\n".join(map(failure_text, attempt["findings"]))
        blocks.append(f"# Attempt {attempt['number']}\n{findings}")
    if writeback := past["writeback"]:
        commit = f"\nCommit {writeback['commit']}" if writeback["commit"] else ""
        blocks.append(f"# Result: {writeback['result']}{commit}\n{writeback['note']}".rstrip())
    usage = ", ".join(f"{round(amount, 4):,} {meter}" for meter, amount in past["usage"].items())
    receipts = [each["id"] for each in (past["writeback_receipt"], past["spend_receipt"]) if each]
    blocks.append(
        f"Usage: {usage or 'none reported'}\nReceipts: {', '.join(receipts) or 'none yet'}"
    )
    return "\n\n".join(blocks)
