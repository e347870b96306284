"""`next`, for any way in: admit a turn and deliver it, in one transaction."""

import re
from typing import NamedTuple

from turnkeep.core.base.problem import BadInput, Exit
from turnkeep.core.base.program import Steps, expect, program
from turnkeep.core.delivery.answer import Answer
from turnkeep.core.delivery.pages import ReplyOptions, json_line, text_lines, too_small
from turnkeep.core.delivery.sending import Destination, Outgoing, deliver
from turnkeep.core.ledger.captures import OpenTurn
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.clock import LocalZone
from turnkeep.core.ports.machine import EnrolConversation
from turnkeep.core.rules.guard import EXITS, Verdict
from turnkeep.core.rules.switches import AskedSwitches, resolve
from turnkeep.core.turn.admission import Admission, next_turn


class Request(NamedTuple):
    options: ReplyOptions = ReplyOptions()
    switches: AskedSwitches = AskedSwitches()
    have: str | None = None
    reader: str | None = None
    """Who will be shown the answer, as `baselines.reader_of` names them, if that is certain."""


class Reply(NamedTuple):
    output: bytes
    """All that is to be printed, within the options's budget."""
    exit: Exit
    admission: Admission


@program
def deliver_next(caller: Caller, request: Request) -> Steps[Reply]:
    options, have = request.options, _digest(request.have) if request.have else None

    def pack(summary: Summary, verdict: Verdict, opened: OpenTurn) -> Steps[Outgoing]:
        turn, failure = opened.turn, opened.lease.failure
        switches = resolve(request.switches, summary.head.settings)
        address = Destination("json" if options.as_json else "text", switches, request.reader, have)
        shown = dict(failure) if failure else None
        answer = Answer(caller, options, turn.turn, turn.todo, verdict.reason, shown)
        return (yield from deliver(opened, address, summary.now, answer.compose))

    admission = expect((yield from next_turn(caller, pack)))
    if admission.output is None:
        refusal = yield from _refusal(caller, options, admission)
        return Reply(refusal, EXITS[admission.verdict.decision], admission)
    if caller.conversation is not None:
        yield from EnrolConversation(caller.conversation)
    return Reply(admission.output, Exit.OK, admission)


def _digest(typed: str) -> str:
    if not re.fullmatch("sha256:[0-9a-f]{64}", digest := typed.strip().lower()):
        raise BadInput(
            "bad_digest",
            f"--have cannot be {typed[:80]!r}.",
            "Give a `digest` as it was printed: sha256: and 64 hexadecimal digits.",
        )
    return digest


def _refusal(caller: Caller, options: ReplyOptions, admission: Admission) -> Steps[bytes]:
    from turnkeep.core.base.times import show_time
    from turnkeep.core.rules.next_step import next_command

    verdict = admission.verdict
    document: dict[str, object] = {"decision": verdict.decision, "reason": verdict.reason}
    lines = [f"No turn ({verdict.decision.replace('_', ' ')}). {verdict.reason}"]
    if verdict.until is not None:
        document["until"] = verdict.until
        lines.append(f"Ask again at {show_time(verdict.until, (yield from LocalZone()))}.")
    if verdict.decision in ("needs_person", "paused"):
        document["for_person"] = next_command(caller, admission.summary, verdict.decision)
        lines.append(f"Stop here. The person can run: {document['for_person']}")
    output = json_line(document) if options.as_json else text_lines("\n".join(lines))
    if len(output) > options.budget:
        raise too_small(options.budget, len(output))
    return output
