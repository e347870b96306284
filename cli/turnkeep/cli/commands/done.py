"""`done`, and what its two halves share."""

from typing import Any

import click

from turnkeep.cli.session import Session, command, offering, together
from turnkeep.core.base.commands import Command
from turnkeep.core.base.problem import Exit
from turnkeep.core.base.text import counted
from turnkeep.core.delivery.prose import failure_text
from turnkeep.core.model.turns import RESULTS
from turnkeep.core.rules.budget import reported
from turnkeep.core.rules.next_step import command_after
from turnkeep.core.turn import done as finishing
from turnkeep.core.turn.claims import make_claim
from turnkeep.core.turn.settlement import Settlement

turn_options = together(
    click.option("--turn", metavar="ID", help="By default the open turn, or else the last."),
    click.option("--todo", metavar="ID", help="Refuse unless the turn is on this todo."),
    click.option("--tokens", type=int, help="The tokens that this attempt used."),
    click.option("--usd", type=float, help="The dollars that this attempt cost."),
)
claim_options = together(
    click.option(
        "--result",
        metavar="|".join(RESULTS),
        default="done",
        help="What is claimed.",
        shell_complete=offering(*RESULTS),
    ),
    click.option("--note", metavar="TEXT", default="", help="What later turns should know."),
    click.option("--summary", metavar="LINE", default="", help="What changed, for the commit."),
    click.option("--question", metavar="TEXT", help="With blocked: what a person must say."),
    click.option("--until", metavar="TIME", help="With wait: a time, or a duration."),
    click.option("--probe", metavar="COMMAND", help="With wait: succeeds when it is over."),
)


@command("done", 'turnkeep done --note "Fields with commas are now quoted."', writes=True)
@claim_options
@turn_options
def done(session: Session, **options: Any) -> int:
    """Finish the turn: run its checks, record the result and debit it.

    It is safe to repeat. If it is cut off during a slow check, run it again: it joins that check,
    or starts it afresh if a host's sandbox has ended that too.
    """
    return finish(session, spend=True, **options)


def finish(
    session: Session,
    *,
    spend: bool,
    turn: str | None,
    todo: str | None,
    tokens: int | None,
    usd: float | None,
    **said: Any,
) -> int:
    session.wiring.joinable_checks = True
    caller, usage = session.caller, reported(tokens, usd)
    claim = session.interpreter.run(make_claim(**said))
    settled = session.perform(
        finishing.done(caller, finishing.NamedTurn(turn, todo), claim, usage, spend=spend)
    )
    until = session.show_time(claim.until) if claim.until and not settled.replayed else None
    then = command_after(caller, settled.turn, settled.state, claim.result, spend=spend)
    emit_settlement(session, settled, then, until)
    return Exit.CHECK_FAILED if settled.failure else Exit.OK


def emit_settlement(
    session: Session, settled: Settlement, then: Command, until: str | None = None
) -> None:
    lines = []
    if settled.failure is not None:
        lines.append(failure_text(settled.failure))
    if settled.state == "writeback_required":
        left = counted(settled.attempts_left, "attempt")
        lines.append(f"Turn {settled.turn} stays open, with {left} left. Put that right.")
    else:
        cost = "It was free." if settled.free else "It costs one turn."
        replay = " This is a replay: nothing new was written." if settled.replayed else ""
        lines.append(
            f"Turn {settled.turn}: {settled.result}. {cost} Receipt {settled.receipt}.{replay}"
        )
    if until:
        lines.append(f"Waiting until {until}.")
    session.emit(
        {**settled.document, **({"until": until} if until else {}), "then": then},
        "\n".join([*lines, f"Then: {session.wording(then)}"]),
    )
