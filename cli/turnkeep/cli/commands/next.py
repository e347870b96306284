"""`next`."""

import click
import orjson

from turnkeep.cli.commands import delivery_options
from turnkeep.cli.session import Session, command
from turnkeep.core.delivery.pages import too_small
from turnkeep.core.turn.next import Reply, Request, deliver_next


@command("next", "turnkeep next", writes=True)
@delivery_options.switch_options
@click.option("--have", metavar="DIGEST", help="A document that you kept: send only its changes.")
@delivery_options.max_bytes_option
def next_(session: Session, have: str | None, max_bytes: int | None, **switches: str | None) -> int:
    """Open a turn, or resume this agent's, and print what to do."""
    session.wiring.joinable_checks = True
    environment = session.wiring.environment
    options = delivery_options.reply_options(session, max_bytes)
    asked = delivery_options.asked(environment, **switches)
    reader = delivery_options.reader_in(environment)
    reply = session.perform(deliver_next(session.caller, Request(options, asked, have, reader)))
    session.write(
        _with_effects(session, reply, options.budget) if session.dry_run else reply.output
    )
    return reply.exit


def _with_effects(session: Session, reply: Reply, budget: int) -> bytes:
    """Where both do not fit, the effects are what a dry run is for."""
    document = orjson.loads(reply.output) if session.as_json else {}
    output = session.render(document, reply.output.decode().removesuffix("\n"))
    if len(output) > budget:
        verdict = reply.admission.verdict
        brief = {"decision": verdict.decision, "reason": verdict.reason, "todo": verdict.work}
        output = session.render(brief, verdict.reason)
    if len(output) > budget:
        raise too_small(budget, len(output))
    return output
