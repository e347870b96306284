"""Hook events that establish or drop a baseline. None admits, debits or renews."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from turnkeep.core.base.commands import Wording
from turnkeep.core.base.program import Steps, program
from turnkeep.core.delivery import shown
from turnkeep.core.delivery.answer import Answer
from turnkeep.core.delivery.pages import ReplyOptions
from turnkeep.core.delivery.prompt import how_to_report
from turnkeep.core.delivery.sending import Destination, capture_of, deliver, document_named
from turnkeep.core.ledger.captures import reopen
from turnkeep.core.ledger.leases import open_lease
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.deliveries import Baseline, Delivery, Recipient, delivery_key
from turnkeep.core.ports.ledger import ForGoal, ListGoals, Read, Scan, Write
from turnkeep.core.rules import baselines
from turnkeep.core.rules.switches import AskedSwitches, resolve

_Change: TypeAlias = Callable[[Baseline], Steps[Baseline]]

_REMINDER_BYTES = 9_500  # Hosts cut a hook's context at 10,000.


@program
def note_shown(reader: str, outputs: Sequence[str]) -> Steps[bool]:
    """These whole outputs of tools were shown to a model. Returns whether more is awaited."""
    after = yield from _amend(reader, partial(_with_sightings, outputs))
    return any(each["awaited"] is not None for each in after)


@program
def forget(reader: str) -> Steps[None]:
    """The conversation was compacted or cleared."""

    def drop(baseline: Baseline) -> Steps[Baseline]:
        yield from ()
        return baselines.dropped(baseline)

    yield from _amend(reader, drop)


@program
def note_subagent(conversation: str, subagent: str, *, working: bool) -> Steps[None]:
    """While a subagent that shares the conversation's name is at work, all is sent whole."""

    def track(baseline: Baseline) -> Steps[Baseline]:
        yield from ()
        others = [each for each in baseline["subagents"] if each != subagent]
        if not working:
            return baseline | {"subagents": others}
        return baselines.dropped(baseline) | {"subagents": [*others, subagent]}

    yield from _amend(conversation, track)


@program
def brief_again(caller: Caller, reader: str, wording: Wording) -> Steps[str | None]:
    """The whole brief of the conversation's open turn, if it has one, in the mode it was sent."""
    for goal, agent in reversed((yield from _recipients(reader))):
        again = partial(_brief_again, caller._replace(goal=goal, agent=agent), reader, wording)
        if text := (yield from ForGoal(goal, transact(again))):
            return text
    return None


@program
def brief_for_subagent(
    caller: Caller, conversation: str, outputs: Sequence[str], wording: Wording
) -> Steps[str | None]:
    """The whole brief for a subagent that was shown a delta meant for its parent."""
    for goal, agent in (yield from _recipients(conversation)):
        if (yield from ForGoal(goal, _was_shown_delta(agent, conversation, outputs))):
            holder = caller._replace(goal=goal, agent=agent)
            again = partial(_brief_again, holder, conversation, wording)
            return (yield from ForGoal(goal, transact(again)))
    return None


def _recipients(reader: str) -> Steps[list[tuple[str, str]]]:
    """The goal and agent of each delivery to this reader that is still remembered."""
    found = []
    for goal in (yield from ListGoals()):
        for recipient in (yield from ForGoal(goal, _scan())):
            if baselines.baseline_of(recipient, reader):
                found.append((goal, recipient.agent))
    return found


def _scan() -> Steps[list[Recipient]]:
    return (yield from Scan(Recipient))


def _amend(reader: str, change: _Change) -> Steps[list[Baseline]]:
    def amend(agent: str, _: Transaction) -> Steps[list[Baseline]]:
        recipient = yield from require(Recipient, agent)
        if (before := baselines.baseline_of(recipient, reader)) is None:
            return []
        if (after := (yield from change(before))) != before:
            yield from Write(put=[baselines.keeping(recipient, after)])
        return [after]

    amended = []
    for goal, agent in (yield from _recipients(reader)):
        amended += yield from ForGoal(goal, transact(partial(amend, agent)))
    return amended


def _awaited(baseline: Baseline | None) -> Steps[Delivery | None]:
    if baseline is None or baseline["awaited"] is None or baseline["form"] == "prompt":
        return None
    return (yield from Read(Delivery, delivery_key(baseline["turn"], baseline["awaited"])))


def _with_sightings(outputs: Sequence[str], baseline: Baseline) -> Steps[Baseline]:
    if baseline["held"]:
        return baseline
    held = baseline | {"held": True, "awaited": None, "seen": []}
    delivery = yield from _awaited(baseline)
    if delivery and not delivery.paged and shown.shows(outputs, delivery.output):
        return held
    if not any(baseline["digest"] in output for output in outputs):
        return baseline
    capture = yield from capture_of(baseline["turn"])
    if not (document := capture and document_named(capture, baseline["digest"])):
        return baseline
    found = shown.pages(outputs, baseline["turn"], document.digest, document.content)
    seen = shown.merge([*baseline["seen"], *found])
    return held if shown.covers(seen, len(document.content)) else baseline | {"seen": seen}


def _was_shown_delta(agent: str, conversation: str, outputs: Sequence[str]) -> Steps[bool]:
    recipient = yield from require(Recipient, agent)
    sent = yield from _awaited(baselines.baseline_of(recipient, conversation))
    return sent is not None and sent.delivery == "delta" and shown.shows(outputs, sent.output)


def _brief_again(
    caller: Caller, reader: str, wording: Wording, txn: Transaction
) -> Steps[str | None]:
    recipient = yield from require(Recipient, caller.agent)
    baseline = baselines.baseline_of(recipient, reader)
    if baseline is None or (lease := (yield from open_lease(baseline["turn"]))) is None:
        return None
    opened = yield from reopen(caller, lease)
    options = ReplyOptions(max_bytes=_REMINDER_BYTES, wording=wording)
    report = how_to_report(structured=True) if baseline["form"] == "prompt" else None
    answer = Answer(caller, options, lease.turn, lease.todo, "", lease.failure, report)
    # With no reader it makes no baseline: no hook reports that a hook's own words arrived.
    destination = Destination("text", resolve(AskedSwitches(*recipient.mode.split("/")), {}))
    return (yield from deliver(opened, destination, txn.now, answer.compose)).decode()
