"""`goals`."""

import click

from turnkeep.cli.session import Session, command
from turnkeep.cli.text.status import state_words
from turnkeep.core.admin.views.listing import ListedGoal, list_goals
from turnkeep.core.base.commands import goalless_command
from turnkeep.core.base.text import counted, one_line


@command("goals", "turnkeep goals --all")
@click.option("--all", "everywhere", is_flag=True, help="Those of every project on the ledger.")
def goals(session: Session, everywhere: bool) -> None:
    """List this project's goals, the latest first."""
    listed = session.perform(list_goals(session.invocation, everywhere=everywhere))
    start = session.wording(goalless_command("plan", "OBJECTIVE"))
    none = f"There is no goal {'on this ledger' if everywhere else 'here'}. Start one with: {start}"
    session.emit({"goals": listed}, "\n".join(_lines(each, everywhere) for each in listed) or none)


def _lines(goal: ListedGoal, with_root: bool) -> str:
    about = [state_words(goal["state"]), counted(goal["turns"], "turn")]
    about += [f"in {goal['file']}"] if goal["file"] else []
    about += [goal["root"]] if with_root else []
    return f"{goal['goal']}  {', '.join(about)}\n  {one_line(goal['objective'], 96)}"
