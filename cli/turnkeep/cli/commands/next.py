"""`next`."""

from turnkeep.cli.session import Session, command
from turnkeep.core.context.brief import brief_of
from turnkeep.core.context.document import Document, signature
from turnkeep.core.context.prose import brief_text, failure_text
from turnkeep.core.goal.status import next_command
from turnkeep.core.turn.admission import Admission, next_turn
from turnkeep.core.turn.guard import EXITS


@command("next", "turnkeep next", writes=True)
def next_(session: Session) -> int:
    """Open a turn, or resume this agent's, and print what to do."""
    session.wiring.joinable_checks = True
    caller = session.caller
    admission = session.perform(next_turn(caller))
    if (opened := admission.opened) is None:
        return emit_refusal(session, admission)
    turn, failure, brief = opened.turn, opened.lease.failure, brief_of(opened.capture.document)
    then = caller.agent_command("done", "--turn", turn.turn)
    document: Document = {
        "decision": "run",
        "reason": admission.verdict.reason,
        "turn": turn.turn,
        "todo": turn.todo,
        "delivery": "full",
        "digest": signature(brief),
        "context": brief,
        "then": then,
    }
    blocks = [brief_text(brief), f"When the work is finished, run: {then}"]
    if failure is not None:
        document["failure"] = failure
        blocks.insert(1, f"## The last attempt failed\n{failure_text(failure)}")
    session.emit(document, "\n\n".join(blocks))
    return 0


def emit_refusal(session: Session, admission: Admission) -> int:
    verdict = admission.verdict
    document: Document = {"decision": verdict.decision, "reason": verdict.reason}
    lines = [f"No turn ({verdict.decision.replace('_', ' ')}). {verdict.reason}"]
    if verdict.until is not None:
        document["until"] = verdict.until
        lines.append(f"Ask again at {session.show_time(verdict.until)}.")
    if verdict.decision in ("needs_person", "paused"):
        document["for_person"] = next_command(session.caller, admission.summary, verdict.decision)
        lines.append(f"Stop here. The person can run: {document['for_person']}")
    session.emit(document, "\n".join(lines))
    return EXITS[verdict.decision]
