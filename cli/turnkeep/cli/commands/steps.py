"""`quota` and `turn`: a turn a step at a time, for harnesses."""

from typing import Any

import click
import orjson

from turnkeep.cli.commands.done import claim_options, emit_settlement, finish, turn_options
from turnkeep.cli.session import FILE, Session, command
from turnkeep.cli.text.status import state_words, until_words
from turnkeep.core.admin.views.goals import Outlook, plan_quota
from turnkeep.core.base.documents import encode
from turnkeep.core.base.text import counted
from turnkeep.core.delivery import envelope, sharing
from turnkeep.core.delivery.envelope import verify_file
from turnkeep.core.ports.machine import WritePrivateCopy
from turnkeep.core.rules.budget import reported
from turnkeep.core.rules.guard import EXITS
from turnkeep.core.turn.done import NamedTurn, spend_slot
from turnkeep.core.turn.next import should_run


@command("should-run", "turnkeep quota should-run --admit --json", writes=True)
@click.option("--admit", is_flag=True, help="Open the turn, if one may run.")
@click.option(
    "--capture-dir", type=FILE, metavar="DIR", help="Also save the decision there, privately."
)
@click.option("--expand", is_flag=True, help="Write the acceptance out in every section.")
@click.option("--envelope", "signed", is_flag=True, help="Add a signature of the values.")
def should_run_(
    session: Session, admit: bool, capture_dir: str | None, expand: bool, signed: bool
) -> int:
    """Print the guard's complete decision, and exit as next would."""
    admitted, decided = session.perform(should_run(session.caller, admitting=admit))
    decision: dict[str, object] = {**decided}
    if capture_dir is not None:
        copy = WritePrivateCopy(capture_dir, decided["turn"] or "decision", encode(decided))
        decision = decision | {"capture": session.interpreter.perform(copy)}
    if admitted.verdict.decision == "ready":
        decision = decision | {"then": session.wording(session.caller.agent_command("next"))}
    if admitted.opened and admitted.opened.lease.failure:
        decision = decision | {"failure": admitted.opened.lease.failure}
    shown = sharing.expand(decision) if expand else decision
    shown = envelope.envelope(shown) if signed else shown
    session.emit(shown, lambda: orjson.dumps(shown, option=orjson.OPT_INDENT_2).decode())
    return EXITS[admitted.verdict.decision]


@command("spend-slot", "turnkeep quota spend-slot --tokens 48000", writes=True)
@turn_options
def spend_slot_(
    session: Session, turn: str | None, todo: str | None, tokens: int | None, usd: float | None
) -> None:
    """The second half of done: debit a turn that is written back."""
    named, usage = NamedTurn(turn, todo), reported(tokens, usd)
    settled = session.perform(spend_slot(session.caller, named, usage))
    emit_settlement(session, settled, session.caller.agent_command("next"))


@command("plan", "turnkeep quota plan")
def plan(session: Session) -> None:
    """Look ahead for every goal. It says what could run, what waits, and what the budget buys."""
    goals = session.perform(plan_quota())
    blocks = [_outlook_text(session, goal) for goal in goals] or ["This ledger has no goal."]
    session.emit({"goals": goals}, "\n\n".join(blocks))


def _outlook_text(session: Session, goal: Outlook) -> str:
    until = until_words(goal["until"], goal["waiting"], session.show_time)
    lines = [f"{goal['goal']}: {state_words(goal['state'])}. {goal['reason']}{until}"]
    if goal["could_run"]:
        lines.append(f"  could run now: {', '.join(goal['could_run'])}")
    for wait in goal["waiting"]:
        cause = f"gate {wait['gate']}" if wait["gate"] else wait["probe"]
        when = f"for {cause}" if cause else f"until {session.show_time(wait['until'] or 0)}"
        lines.append(f"  {wait['todo']} waits {when}")
    if goal["state"] == "proved":
        return "\n".join(lines)
    likely = goal["likely"]
    buys = f"  the budget is likely to buy {counted(likely['turns'], 'turn')}"
    if likely["todos"] is not None and likely["open"]:
        buys += f", or {likely['todos']:,} of the {counted(likely['open'], 'open todo')}"
    return "\n".join([*lines, f"{buys} (limited by {likely['limited_by']})"])


quota = click.Group(
    "quota", [should_run_, spend_slot_, plan], help="Ask the guard, debit a turn, or look ahead."
)


@command("writeback", "turnkeep turn writeback --result progress", writes=True)
@claim_options
@turn_options
def writeback(session: Session, **options: Any) -> int:
    """The first half of done: run the checks and record the result."""
    return finish(session, spend=False, **options)


@command("verify", "turnkeep turn verify envelope.json")
@click.argument("file", type=FILE)
def verify(session: Session, file: str) -> None:
    """Check that a signed envelope is whole and unchanged."""
    signed = session.perform(verify_file("/dev/stdin" if file == "-" else file))
    document = {"verified": True} | {key: signed.get(key) for key in ("signature", "turn", "todo")}
    session.emit(document, f"The envelope is whole: {signed['signature']}")


turn = click.Group("turn", [writeback, verify], help="Write a turn back, or verify an envelope.")
