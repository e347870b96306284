"""Core programs in the form that tests call them."""

from turnkeep.cli.text.command_line import CommandLine
from turnkeep.core.base.program import program
from turnkeep.core.ledger.engagements import engage
from turnkeep.core.turn.lifecycle import open_turn


@program
def next_turn(caller):
    """`next`, with nothing delivered."""
    admission = yield from open_turn(caller)
    if admission.opened:
        resume = CommandLine()(caller.agent_command("next"))
        yield from engage(caller, admission.opened.turn.turn, resume)
    return admission
