"""How the goal stands: what is proved, what it cost, what is stuck and what to type next."""

from turnkeep.core.budget import meters
from turnkeep.core.caller import Caller
from turnkeep.core.context.document import Document, digest
from turnkeep.core.goal.records import Measurement, Revision, measurement_key
from turnkeep.core.goal.spec import MAX_GOAL_FILE_BYTES, Outcome
from turnkeep.core.hold.records import Hold
from turnkeep.core.ledger.effects import Scan, require, visit
from turnkeep.core.ledger.record import converter
from turnkeep.core.problem import BadInput
from turnkeep.core.program import Steps, expect, program
from turnkeep.core.todo import index
from turnkeep.core.todo.records import Todo
from turnkeep.core.turn.guard import Verdict, decide
from turnkeep.core.turn.records import Seat
from turnkeep.core.turn.summary import Summary, look
from turnkeep.core.work.machine import ReadFile
from turnkeep.core.workers.unmerged import describe

_CLAIMS_NAMED = 100


@program
def status(caller: Caller) -> Steps[Document]:
    """It neither verifies nor probes, and writes nothing."""
    summary = yield from look(caller)
    head, terms = summary.head, summary.terms
    state, verdict = state_of(summary)
    outcomes = []
    for outcome in terms.outcomes:
        outcomes.append((yield from _outcome(summary, outcome)))
    holds = sorted(summary.active_holds.values(), key=lambda hold: hold.since)
    gates = [{"id": h.gate, "question": h.question, "todo": h.work} for h in holds if h.gate]
    return {
        "goal": caller.goal,
        "objective": terms.objective,
        "root": caller.root,
        "revision": head.revision,
        "now": summary.now,
        "state": state,
        "reason": verdict.reason,
        "until": verdict.until,
        "stale": _is_stale(summary),
        "proof": head.verification if head.verification and head.verification["passed"] else None,
        "branch": head.branch and describe(caller, head.branch, summary.unmerged),
        "file_differs": (yield from file_differs(caller.root, summary.revision)),
        "outcomes": outcomes,
        "todos": {"total": index.total(head.todos)}
        | {name: head.todos.get(name, 0) for name in ("done", "claimed", "open", "dropped")},
        "budget": meters.statement(terms.budget, head, len(summary.leases)),
        "window": _window(summary),
        "allowances": (yield from _allowances(summary.now)),
        "gates": gates,
        "waits": [_wait(hold) for hold in holds if not hold.gate],
        "open_turns": [
            {"turn": each.turn, "todo": each.todo, "agent": each.agent}
            | {"attempts": each.attempts, "expired": each.expires_at <= summary.now}
            for each in summary.open_turns
        ],
        "then": next_command(caller, summary, state),
    }


@program
def evidence(caller: Caller) -> Steps[Document]:
    """The status, with the todos that were taken on an agent's or a person's word."""
    claimed: list[str] = []

    def note(todo: Todo) -> None:
        if todo.state == "done" and not todo.proved and len(claimed) < _CLAIMS_NAMED:
            claimed.append(f"{todo.id}: {todo.plan.title}")

    standing = expect((yield from status(caller)))
    yield from visit(Todo, note)
    return standing | {"claimed": claimed}


def state_of(summary: Summary) -> tuple[str, Verdict]:
    """The goal's state, which unlike the guard's verdict is the same for every agent."""
    verdict = decide(summary._replace(agent="", unmerged=False))
    if verdict.decision in ("paused", "proved"):
        return verdict.decision, verdict
    # A run that was interrupted has stopped its turn's clock, and set no time to go on.
    attended = [each for each in summary.live_turns if each.awake is not None or each.retry_at]
    if working := [each for each in attended if (each.retry_at or 0) <= summary.now]:
        lease = working[0]
        return "working", Verdict("run", f"{lease.agent} has turn {lease.turn}, on {lease.todo}.")
    if retries := [each.retry_at for each in summary.live_turns if each.retry_at]:
        return "waiting", Verdict("waiting", "The host has no capacity.", until=min(retries))
    if summary.open_turns:
        lease = summary.open_turns[0]
        return "ready", Verdict("run", f"Turn {lease.turn} was left open, and can be resumed.")
    if verdict.decision == "run":
        return "ready", verdict._replace(reason=f"The next turn is on {verdict.work}.")
    if _is_stale(summary):
        return "ready", verdict._replace(reason="The tree has changed since the proof.")
    return verdict.decision, verdict


def next_command(caller: Caller, summary: Summary, state: str) -> str:
    """Words in capitals are for the person to fill in."""
    gate = next((hold.gate for hold in summary.active_holds.values() if hold.gate), None)
    if state == "paused":
        return caller.command("resume")
    branch = summary.head.branch and describe(caller, summary.head.branch, summary.unmerged)
    elsewhere = branch if summary.unmerged else None
    if state == "proved":
        return str(elsewhere["merge"]) if elsewhere else caller.command("report")
    if state == "out_of_budget":
        return caller.command("apply")
    if gate is not None:
        return caller.command("answer", gate, "YOUR ANSWER")
    if state == "needs_person":
        return caller.command("todo", "list")
    if state == "working":
        return caller.command("log")
    return str(elsewhere["run"]) if elsewhere else caller.command("run")


def file_differs(root: str, revision: Revision) -> Steps[bool]:
    try:
        content = yield from ReadFile(revision.file_in(root), MAX_GOAL_FILE_BYTES)
        if content is None or digest(content) == revision.file_digest:
            return False
        # Imported late: the file is nearly always as it was approved.
        from turnkeep.core.goal.approval import signature_of
        from turnkeep.core.goal.file import parse_goal

        return signature_of(parse_goal(content)) != revision.signature
    except BadInput:
        return True


def _is_stale(summary: Summary) -> bool:
    last = summary.head.verification
    return last is not None and last["passed"] and summary.tree not in (None, last["tree"])


def _outcome(summary: Summary, outcome: Outcome) -> Steps[Document]:
    standing = summary.standings.get(outcome.id)
    if standing is None:
        state = "unchecked"
    elif not standing.passing:
        state = "failing"
    else:
        state = "proved" if summary.tree in (None, standing.tree) else "stale"
    best = None
    if (number := summary.head.best_measurements.get(outcome.id)) is not None:
        best = yield from require(Measurement, measurement_key(outcome.id, number))
    return {
        "id": outcome.id,
        "title": outcome.title,
        "state": state,
        "requirements": list(outcome.requirements),
        "check": outcome.check,
        "metric": converter.unstructure(outcome.metric),
        "best": best and best.value,
        "evidence": standing and {**standing.finding, "turn": standing.turn, "at": standing.at},
    }


def _window(summary: Summary) -> Document | None:
    if (window := summary.terms.budget.window) is None:
        return None
    used = meters.added(charge.usage for charge in summary.charges)
    return {
        "length_hours": window.hours,
        "meters": {
            meter.name: {"limit": limit, "spent": meter.amount(used.get(meter.unit, 0))}
            for meter in meters.METERS
            if (limit := meters.limit_of(window, meter)) is not None
        },
    }


def _allowances(now: float) -> Steps[list[Document]]:
    seats = yield from Scan(Seat)
    current = [each for seat in seats for each in seat.allowances if each["resets_at"] > now]
    by_use = sorted(current, key=lambda allowance: allowance["used_percent"])
    return list({allowance["window"]: allowance for allowance in by_use}.values())


def _wait(hold: Hold) -> Document:
    return {"todo": hold.work, "until": hold.until, "probe": hold.probe, "deadline": hold.deadline}
