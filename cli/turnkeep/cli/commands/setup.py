"""`setup`."""

import os
import shutil
import sys

import click

from turnkeep.adapters.hosts import every_host
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.command_line import THROUGH_PYTHON
from turnkeep.cli.text.output import text_lines, write
from turnkeep.cli.wiring import DEFAULT_STORE
from turnkeep.core.admin.discovery import find_place
from turnkeep.core.admin.setup import apply, preview
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ports.host_setup import Installation, Pin, SetupPlan

_TITLES = {host.name: host.title for host in every_host() if host.setup}


@command("setup", f"turnkeep setup {min(_TITLES)} --mcp", writes=True)
@click.argument("host", type=click.Choice(list(_TITLES)))
@click.option("--mcp", is_flag=True, help="Also register the MCP server.")
@click.option("--remove", is_flag=True, help="Take out all that setup put in.")
@click.option("--yes", is_flag=True, help="Do not ask, even in a terminal.")
def setup(session: Session, host: str, mcp: bool, remove: bool, yes: bool) -> None:
    """Let an agent work on the goal from inside {hosts}.

    It shows its changes, then installs hooks, short instructions and the permissions that they
    need. It can be repeated. It never trusts a hook: that is your step.
    """
    asked = session.invocation
    caller = asked.caller_at(session.interpreter.run(find_place(asked)).root or asked.folder)
    session.interpreter.run(require_person(caller, "change a host's set-up"))
    plan = session.perform(preview(_installation(session, host, caller.root, mcp), remove=remove))
    if plan.changes and not session.as_json:
        write(text_lines("".join(f"{change.diff}\n\n" for change in plan.changes)[:-1]))
        asks = sys.stdin.isatty() and sys.stdout.isatty() and not (yes or session.dry_run)
        if asks and not _confirmed():
            session.emit({}, "Nothing was changed.")
            return
    session.perform(apply(plan))
    notes = [*plan.notes, *(() if remove else _environment_notes(session))]
    changes = [{"path": c.path, "action": c.action, "diff": c.diff} for c in plan.changes]
    lines = [_outcome(plan, _TITLES[host], remove, session.dry_run)]
    lines += [f"- {note}" for note in notes]
    session.emit({"host": host, "changes": changes, "notes": notes}, "\n".join(lines))


setup.help = setup.help and setup.help.format(hosts=" or ".join(_TITLES.values()))


def _installation(session: Session, host: str, root: str, mcp: bool) -> Installation:
    wiring, script = session.wiring, os.path.abspath(sys.argv[0])
    is_script = os.path.basename(script) == "turnkeep"
    prefix = (script,) if is_script else THROUGH_PYTHON
    found = shutil.which("turnkeep", path=wiring.environment.get("PATH", ""))
    return Installation(
        host,
        root,
        Pin(prefix, str(wiring.home.path), wiring.store_name),
        mcp,
        on_path=found is not None and os.path.samefile(found, script),
        agent_options=() if wiring.store_name == DEFAULT_STORE else ("--store", wiring.store_name),
    )


def _confirmed() -> bool:
    try:
        return click.confirm("Make these changes?", default=True)
    except click.Abort:
        return False


def _environment_notes(session: Session) -> list[str]:
    if not session.wiring.environment.get("TURNKEEP_HOME"):
        return []
    return ["Start the host with TURNKEEP_HOME set as it is now: the agent's commands need it."]


def _outcome(plan: SetupPlan, host: str, remove: bool, dry_run: bool) -> str:
    if not plan.changes:
        return f"{host} is {'not' if remove else 'already'} set up in {plan.root}."
    verb = "would be" if dry_run else "is"
    return f"{host} {verb} {'no longer ' if remove else ''}set up in {plan.root}."
