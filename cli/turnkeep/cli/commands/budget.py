"""`budget`."""

from turnkeep.cli.commands.goal import approval_document, approval_lines
from turnkeep.cli.commands.limit_options import limit_options, take_limits
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.status import budget_line
from turnkeep.core.admin.approval.limits import change_limits
from turnkeep.core.admin.status import status


@command("budget", "turnkeep budget --turns 50", writes=True)
@limit_options
def budget(session: Session, **given: float | None) -> None:
    """Show the budget, or change a limit and approve that alone."""
    limits = take_limits(given)
    approval = session.perform(change_limits(session.caller, limits)) if limits else None
    state = session.perform(status(session.caller))
    document: dict[str, object] = {"budget": state["budget"], "file_differs": state["file_differs"]}
    lines = [f"Spent: {budget_line(state['budget'])}"]
    if approval is not None:
        document |= approval_document(approval)
        verb = "Approved" if approval.changed else "That is already the limit of"
        heading = f"{verb} revision {approval.revision}."
        lines = [heading, *approval_lines(session, approval), *lines]
        if state["file_differs"]:
            lines.append("The goal file has other edits, which count only once they are applied.")
        lines.append(f"Next: {session.wording(state['raise_limit'] or state['then'])}")
    session.emit(document, "\n".join(lines))
