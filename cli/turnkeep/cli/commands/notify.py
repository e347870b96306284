"""`notify add`, `list`, `remove` and `test`."""

import sys

import click

from turnkeep.cli.session import Session, command
from turnkeep.core.admin import alerts
from turnkeep.core.base.commands import goalless_command, phrase
from turnkeep.core.base.problem import BadInput, Exit
from turnkeep.core.model.caller import Caller
from turnkeep.core.rules.secrets import NOTIFY_VARIABLE

_INPUT_BYTES = 64 * 1024


class _Unquoting(click.Group):
    """What stands in place of a command may be a URL, which click would quote in its error."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands and not ctx.resilient_parsing:
            ctx.fail(f"notify needs one of these after it: {', '.join(self.commands)}.")
        return self.commands.get(cmd_name)


@command("add", "turnkeep notify add ntfys://ntfy.example.org/my-topic", writes=True)
@click.argument("url", nargs=-1)
def add(session: Session, url: tuple[str, ...]) -> None:
    """Keep an Apprise URL. With none, it is read from standard input, out of your history."""
    if not url and sys.stdin.isatty():
        url = (str(click.prompt("URL", hide_input=True, err=True)),)
    text = "\n".join(url) or sys.stdin.buffer.read(_INPUT_BYTES).decode(errors="replace")
    names = session.perform(alerts.add_routes(_goalless(session), text))
    said = phrase("Added {}. To try it: {}", ", ".join(names), goalless_command("notify test"))
    session.emit({"added": names}, said)


@command("list", "turnkeep notify list")
def list_(session: Session) -> None:
    """Name each URL, without showing it."""
    routes = [
        {"route": name, "source": "stored" if stored else NOTIFY_VARIABLE, "fault": fault}
        for (name, stored), fault in session.perform(alerts.list_routes()).items()
    ]
    lines = "\n".join("  ".join(filter(None, route.values())) for route in routes)
    none = phrase("There is none. Add one with: {}", goalless_command("notify add", "URL"))
    session.emit({"routes": routes}, lines or none)


@command("remove", "turnkeep notify remove ntfys-3fa2c1", writes=True)
@click.argument("route", nargs=-1, required=True)
def remove(session: Session, route: tuple[str, ...]) -> None:
    """Forget a URL, given itself or its name."""
    names = [session.perform(alerts.remove_route(_goalless(session), each)) for each in route]
    session.emit({"removed": names}, f"Removed {', '.join(names)}.")


@command("test", "turnkeep notify test", writes=True)
def test(session: Session) -> int:
    """Send an alert by every URL and the goal's notify command. Exits 3 if one fails."""
    try:
        caller = session.caller
    except BadInput:
        if session.invocation.goal:
            raise
        caller = _goalless(session)
    faults = session.perform(alerts.try_routes(caller))
    routes = [{"route": name, "sent": not fault, "fault": fault} for name, fault in faults.items()]
    lines = (f"{name}: {f'failed. {it}' if it else 'sent.'}" for name, it in faults.items())
    session.emit({"routes": routes}, "\n".join(lines))
    return Exit.CHECK_FAILED if any(faults.values()) else Exit.OK


def warn_of_faults(session: Session) -> None:
    """Before a run, while the person is still there."""
    for route, fault in session.perform(alerts.list_routes()).items():
        if fault:
            session.warn(f"warning: No alert can be sent by {route.name}. {fault}")


def _goalless(session: Session) -> Caller:
    return session.invocation.caller_at("/")


notify = _Unquoting(
    "notify",
    [add, list_, remove, test],
    help="Send alerts to your phone, chat or mail, for every goal.",
)
