"""What a host is given on standard input, and what its conversation holds afterwards."""

from functools import partial

from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import first_few, one_line
from turnkeep.core.delivery.answer import delta_text, document_text
from turnkeep.core.delivery.prose import WAY_OUT, last_attempt_text
from turnkeep.core.delivery.sending import Composed, Destination, Held, TurnDocument, deliver
from turnkeep.core.ledger.captures import OpenTurn
from turnkeep.core.model.deliveries import Baseline, Recipient
from turnkeep.core.model.turns import Lease
from turnkeep.core.ports.host import HostNews
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.ports.machine import EnrolConversation
from turnkeep.core.rules import baselines
from turnkeep.core.rules.switches import Switches

_REPORT = """\
## How to report
Do this turn's work, then stop. turnkeep runs the checks itself, and only they decide. {channel}
- "result": "done", "progress" (more turns are needed), "blocked" (with a "question" for the \
person) or "wait" (with "until", a time or a duration, or "probe", a command that succeeds when \
the wait is over; never sleep or poll yourself)
- "summary": one line on what changed
- "note": what you did or tried, for later turns
- "todos": to split the work, a list of {{"title", "check"}}
{way_out}
The complete decision is the JSON file at $TURNKEEP_CAPTURE."""

_STRUCTURED = (
    "You may run the person's checks as they are written; other commands may be denied. "
    "End with your structured answer:"
)
_FILE = "Finishing claims `done`. To say more, write a JSON object to the file $TURNKEEP_RESULT:"
_RECALL = "If you no longer have the brief, all of it is in the JSON file at $TURNKEEP_CAPTURE."
_BEGUN = """\
## This turn was begun in another conversation
That was broken off. Its changes are in the working tree, unchecked. Go on from there."""
_FILES_SHOWN = 30

_UNNAMED = ""
"""The reader of a prompt that starts a conversation, until the host says which."""


def how_to_report(*, structured: bool) -> str:
    return _REPORT.format(channel=_STRUCTURED if structured else _FILE, way_out=WAY_OUT)


def write_prompt(
    opened: OpenTurn,
    switches: Switches,
    resume: str | None,
    now: float,
    *,
    structured: bool,
    so_far: list[str] | None = None,
) -> Steps[str]:
    """Within a transaction, which records the prompt as delivered.

    `so_far` are the files that this turn had changed when a call was broken off.
    """
    address = Destination("prompt", switches, resume or _UNNAMED)
    compose = partial(_compose, opened.lease, structured, so_far)
    return (yield from deliver(opened, address, now, compose)).decode()


def note_reception(agent: str, turn: str, news: HostNews) -> Steps[None]:
    """Within a transaction. A prompt is held once its call has reached a model and ended."""
    recipient = yield from Read(Recipient, agent)
    sent = [each for each in recipient.baselines if each["turn"] == turn] if recipient else []
    if recipient is None or not sent:
        return
    before = next((each for each in reversed(sent) if each["form"] == "prompt"), sent[-1])
    if (after := _after(before, news)) == before:
        return
    yield from Write(put=[baselines.keeping(recipient, after, instead_of=before["reader"])])
    if after["reader"] != before["reader"]:
        yield from EnrolConversation(after["reader"])


def _after(baseline: Baseline, news: HostNews) -> Baseline:
    if baseline["reader"] == _UNNAMED and news.conversation:
        baseline = baseline | {"reader": news.conversation}
    ending = news.ending and news.ending.kind
    if news.compacted or ending in ("conversation_lost", "context_overflow"):
        return baselines.dropped(baseline)
    if ending is None or baseline["awaited"] is None or baseline["form"] != "prompt":
        return baseline
    arrived = ending == "finished" or any(news.tokens or ())
    return baseline | {"held": arrived and news.conversation == baseline["reader"], "awaited": None}


def _compose(
    lease: Lease, structured: bool, so_far: list[str] | None, new: TurnDocument, held: Held | None
) -> Composed:
    retry = []
    if lease.failure is not None:
        retry = [last_attempt_text(lease.failure), "Put that right, and report again."]
    begun = [] if so_far is None else [_so_far_text(so_far)]
    guide = how_to_report(structured=structured)
    whole = _joined(document_text(new, lease.failure, guide), *begun, *retry)
    if held is None:
        return Composed(whole)
    if held.turn == lease.turn:
        blocks = retry or ["You were interrupted. Go on with the same turn, and report as before."]
    else:
        blocks = [delta_text(held.document, new), *retry, "This is a new turn. Report as before."]
    delta = _joined(*blocks, _RECALL)
    return Composed(delta, is_delta=True) if len(delta) < len(whole) else Composed(whole)


def _so_far_text(files: list[str]) -> str:
    return "\n- ".join([_BEGUN, *map(one_line, first_few(files, _FILES_SHOWN))])


def _joined(*blocks: str) -> bytes:
    return ("\n\n".join(blocks) + "\n").encode()
