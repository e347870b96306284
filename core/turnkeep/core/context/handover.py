"""`next`, for any way in: admit a turn and deliver it, in one transaction."""

import re
from typing import NamedTuple

from turnkeep.core.caller import Caller
from turnkeep.core.context.answer import Answer
from turnkeep.core.context.delivery import Address, deliver
from turnkeep.core.context.pages import too_small
from turnkeep.core.context.printing import Outlet, json_line, text_lines
from turnkeep.core.context.switches import Asked, resolve
from turnkeep.core.problem import BadInput, Exit
from turnkeep.core.program import Steps, expect, program
from turnkeep.core.turn.admission import Admission, OpenTurn, Parcel, next_turn
from turnkeep.core.turn.guard import EXITS, Verdict
from turnkeep.core.turn.summary import Summary
from turnkeep.core.work.clock import LocalZone
from turnkeep.core.work.machine import EnrolConversation


class Request(NamedTuple):
    outlet: Outlet = Outlet()
    switches: Asked = Asked()
    have: str | None = None
    reader: str | None = None
    """Who will be shown the answer, as `baselines.reader_of` names them, if that is certain."""


class Reply(NamedTuple):
    output: bytes
    """All that is to be printed, within the outlet's budget."""
    exit: Exit
    admission: Admission


@program
def deliver_next(caller: Caller, request: Request) -> Steps[Reply]:
    outlet, have = request.outlet, _digest(request.have) if request.have else None

    def pack(summary: Summary, verdict: Verdict, opened: OpenTurn) -> Steps[Parcel]:
        turn, failure = opened.turn, opened.lease.failure
        switches = resolve(request.switches, summary.head.settings)
        address = Address("json" if outlet.as_json else "text", switches, request.reader, have)
        shown = dict(failure) if failure else None
        answer = Answer(caller, outlet, turn.turn, turn.todo, verdict.reason, shown)
        return (yield from deliver(opened, address, summary.now, answer.compose))

    admission = expect((yield from next_turn(caller, pack)))
    if admission.opened is None or admission.opened.parcel is None:
        refusal = yield from _refusal(caller, outlet, admission)
        return Reply(refusal, EXITS[admission.verdict.decision], admission)
    if caller.conversation is not None:
        yield from EnrolConversation(caller.conversation)
    return Reply(admission.opened.parcel.output, Exit.OK, admission)


def _digest(typed: str) -> str:
    if not re.fullmatch("sha256:[0-9a-f]{64}", digest := typed.strip().lower()):
        raise BadInput(
            "bad_digest",
            f"--have cannot be {typed[:80]!r}.",
            "Give a `digest` as it was printed: sha256: and 64 hexadecimal digits.",
        )
    return digest


def _refusal(caller: Caller, outlet: Outlet, admission: Admission) -> Steps[bytes]:
    from turnkeep.core.goal.status import next_command
    from turnkeep.core.work.times import show_time

    verdict = admission.verdict
    document: dict[str, object] = {"decision": verdict.decision, "reason": verdict.reason}
    lines = [f"No turn ({verdict.decision.replace('_', ' ')}). {verdict.reason}"]
    if verdict.until is not None:
        document["until"] = verdict.until
        lines.append(f"Ask again at {show_time(verdict.until, (yield from LocalZone()))}.")
    if verdict.decision in ("needs_person", "paused"):
        document["for_person"] = next_command(caller, admission.summary, verdict.decision)
        lines.append(f"Stop here. The person can run: {document['for_person']}")
    output = json_line(document) if outlet.as_json else text_lines("\n".join(lines))
    if len(output) > outlet.budget:
        raise too_small(outlet.budget, len(output))
    return output
