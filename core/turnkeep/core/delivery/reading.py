"""`context read`: a turn's document, or one part of it, a page at a time. It changes nothing."""

from collections.abc import Mapping
from typing import NamedTuple

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.documents import digest, encode
from turnkeep.core.base.problem import BadInput, Damaged, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.delivery import pages, pointer
from turnkeep.core.delivery.pages import ReplyOptions, json_line, page_record, page_text, text_lines
from turnkeep.core.delivery.sending import TurnDocument, document_named, turn_document
from turnkeep.core.ledger.captures import load_capture
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.turns import SpendReceipt, Turn
from turnkeep.core.ports.ledger import Read


class Reading(NamedTuple):
    turn: str | None = None
    """By default the agent's latest."""
    cursor: int = 0
    digest: str | None = None
    """Which of the turn's documents. By default, the capture."""
    select: str | None = None
    list: str | None = None


@program
def read_context(caller: Caller, reading: Reading, options: ReplyOptions) -> Steps[bytes]:
    """All that is to be printed, within the budget of `options`."""
    if reading.select is not None and reading.list is not None:
        raise BadInput(
            "bad_usage", phrase("{select} and {list} were both given."), "Give one of them."
        )
    turn = yield from _own_turn(caller, reading.turn)
    source = yield from _document(caller, turn, reading.digest, options)
    part = {
        "digest": reading.digest and source.digest,
        "select": reading.select,
        "list": reading.list,
    }
    if reading.select is not None:
        value = pointer.select(source.value, reading.select)
    elif reading.list is not None:
        value = pointer.listing(source.value, reading.list)
    else:
        return _page(caller, turn.turn, source.content, reading.cursor, part, options)

    content = encode(value)
    if options.as_json:
        span = {"cursor": 0, "next": len(content), "eof": True}
        whole = json_line({"turn": turn.turn, "digest": digest(content), **span, "value": value})
    elif reading.list is not None:
        lines = [f"{each['pointer']}  {each['type']}, {each['bytes']:,} bytes" for each in value]
        nothing = phrase("There is nothing under it. Read it with {select}.")
        whole = text_lines("\n".join(lines) or options.wording(nothing))
    else:
        whole = text_lines(value if isinstance(value, str) else content.decode()[:-1])
    if reading.cursor == 0 and len(whole) <= options.budget:
        return whole
    return _page(caller, turn.turn, content, reading.cursor, part, options)


def _own_turn(caller: Caller, name: str | None) -> Steps[Turn]:
    if name is None:
        if (agent_state := (yield from Read(AgentState, caller.agent))) is None:
            raise Refused(
                "no_turn",
                f"The agent {caller.agent} has had no turn.",
                phrase("Take one with: {}", caller.agent_command("next")),
            )
        name = agent_state.last_turn
    turn = yield from Read(Turn, turn_key(name))
    if turn is None or turn.turn != name:
        raise Refused(
            "unknown_turn",
            f"There is no turn {name[:80]!r}.",
            phrase("Give the id that `next` printed, or leave {turn} out for this agent's latest."),
        )
    if turn.agent != caller.agent:
        raise Refused(
            "wrong_agent",
            f"Turn {name} is not the agent {caller.agent}'s.",
            phrase("A person can read it with: {}", caller.command("log", turn=name)),
        )
    return turn


def _document(
    caller: Caller, turn: Turn, name: str | None, options: ReplyOptions
) -> Steps[TurnDocument]:
    try:
        capture = (yield from load_capture(caller, turn)).document
    except Damaged as fault:
        if fault.code != "capture_missing" or not (yield from Read(SpendReceipt, turn.key)):
            raise
        raise Damaged(
            fault.code,
            f"Turn {turn.turn} is settled, and its capture is gone, as after `store gc`.",
            phrase("For what is still known of it: {}", caller.command("log", turn=turn.turn)),
        ) from None
    if name is None:
        return turn_document(capture, progressive=False, form="json")
    if found := document_named(capture, name.strip().lower()):
        return found
    raise BadInput(
        "unknown_digest",
        f"Turn {turn.turn} has no document {name[:80]!r}.",
        f"Read its complete decision with: {options.read_command(caller, turn.turn)}",
    )


def _page(
    caller: Caller,
    turn: str,
    content: bytes,
    cursor: int,
    part: Mapping[str, str | None],
    options: ReplyOptions,
) -> bytes:
    name = digest(content)

    def render(page: pages.Page, budget: int) -> bytes:
        read_on = options.within(budget).read_command(caller, turn, **part, cursor=page.next)
        if not options.as_json:
            return text_lines(page_text(name, page, read_on))
        onward = {} if page.eof else {"then": read_on}
        return json_line({**page_record(turn, name, page), **onward})

    return render(pages.fit(content, cursor, options.budget, render), options.budget)
