"""`next`, for any way in: open a turn and deliver it. `should_run` is the guard alone."""

import re
from typing import NamedTuple

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, Exit
from turnkeep.core.base.program import Steps, program
from turnkeep.core.delivery.answer import Answer
from turnkeep.core.delivery.decision import build_decision
from turnkeep.core.delivery.pages import ReplyOptions, json_line, text_lines, too_small
from turnkeep.core.delivery.sending import Destination, deliver
from turnkeep.core.ledger.captures import OpenTurn, reopen
from turnkeep.core.ledger.engagements import engage
from turnkeep.core.ledger.summary import read_summary_and_tree, summarise_now
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.decision import Decision
from turnkeep.core.model.roles import REVIEW
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.clock import LocalZone
from turnkeep.core.ports.ledger import Consistently
from turnkeep.core.ports.machine import EnrolConversation
from turnkeep.core.rules.guard import EXITS, Verdict, decide, without_host
from turnkeep.core.rules.switches import AskedSwitches, resolve
from turnkeep.core.turn.admission import Admission
from turnkeep.core.turn.lifecycle import admit, open_turn


class Request(NamedTuple):
    options: ReplyOptions = ReplyOptions()
    switches: AskedSwitches = AskedSwitches()
    have: str | None = None
    reader: str | None = None
    """Who will be shown the answer, as `baselines.reader_of` names them, if that is certain."""


class Reply(NamedTuple):
    output: bytes
    """All that is to be printed, within the options' budget."""
    exit: Exit
    admission: Admission


@program
def deliver_next(caller: Caller, request: Request) -> Steps[Reply]:
    options, have = request.options, _digest(request.have) if request.have else None

    def send(summary: Summary, verdict: Verdict, opened: OpenTurn) -> Steps[bytes]:
        turn, failure = opened.turn, opened.lease.failure
        switches = resolve(request.switches, summary.head.settings)
        destination = Destination(
            "json" if options.as_json else "text", switches, request.reader, have
        )
        answer = Answer(caller, options, turn.turn, turn.todo, verdict.reason, failure)
        return (yield from deliver(opened, destination, summary.now, answer.compose))

    admission = yield from open_turn(caller, send)
    if _is_for_reviewer(admission.verdict):
        from turnkeep.core.turn.reviewing import review_for_agent

        admission = (yield from review_for_agent(caller, admission)) or (
            yield from open_turn(caller, send)
        )
    if admission.opened is None or admission.output is None:
        refusal = yield from _refusal(caller, options, admission)
        return Reply(refusal, EXITS[admission.verdict.decision], admission)
    if caller.conversation is not None:
        resume = options.wording(caller.agent_command("next"))
        yield from engage(caller, admission.opened.turn.turn, resume)
        yield from EnrolConversation(caller.conversation)
    return Reply(admission.output, Exit.OK, admission)


def _is_for_reviewer(verdict: Verdict) -> bool:
    return (verdict.decision, verdict.work) == ("needs_person", REVIEW)


def _digest(typed: str) -> str:
    if not re.fullmatch("sha256:[0-9a-f]{64}", digest := typed.strip().lower()):
        raise BadInput(
            "bad_digest",
            phrase("{have} cannot be {}.", repr(typed[:80])),
            "Give a `digest` as it was printed: sha256: and 64 hexadecimal digits.",
        )
    return digest


def _refusal(caller: Caller, options: ReplyOptions, admission: Admission) -> Steps[bytes]:
    from turnkeep.core.base.times import show_time
    from turnkeep.core.rules.next_step import PASSED_BEFORE_WORK, next_command, plan_command

    verdict = admission.verdict
    document: dict[str, object] = {"decision": verdict.decision, "reason": verdict.reason}
    lines = [f"No turn ({verdict.decision.replace('_', ' ')}). {verdict.reason}"]
    if verdict.decision == "proved" and (plan := plan_command(admission.summary)):
        document["passed_before_work"] = True
        lines.insert(0, f"{PASSED_BEFORE_WORK} The person can run: {options.wording(plan)}")
    if verdict.until is not None:
        document["until"] = verdict.until
        lines.append(f"Ask again at {show_time(verdict.until, (yield from LocalZone()))}.")
    if verdict.decision in ("needs_person", "paused"):
        for_person = next_command(caller, admission.summary, verdict.decision)
        for_person = caller.command("review") if _is_for_reviewer(verdict) else for_person
        document["for_person"] = options.wording(for_person)
        lines.append(f"Stop here. The person can run: {document['for_person']}")
    output = json_line(document) if options.as_json else text_lines("\n".join(lines))
    if len(output) > options.budget:
        raise too_small(options.budget, len(output))
    return output


@program
def should_run(caller: Caller, *, admitting: bool = False) -> Steps[tuple[Admission, Decision]]:
    """The guard alone, with the complete decision. It neither verifies nor probes."""
    summary = yield from read_summary_and_tree(caller)
    if admitting and decide(summary).decision == "run":
        admission = yield from admit(caller, summary)
        if admission.opened:
            return admission, admission.opened.capture.document
    return (yield from Consistently(_preview(caller, summary.tree)))


def _preview(caller: Caller, tree: str | None) -> Steps[tuple[Admission, Decision]]:
    summary = yield from summarise_now(caller.agent, tree)
    verdict = without_host(decide(summary))
    if verdict.decision == "run" and (lease := summary.own_turn):
        opened = yield from reopen(caller, lease)
        return Admission(summary, verdict, opened), opened.capture.document
    return Admission(summary, verdict), (yield from build_decision(caller.goal, summary, verdict))
