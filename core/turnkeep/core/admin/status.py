"""The status: what is proved, what it cost, what is stuck and what to type next."""

from collections import Counter
from collections.abc import Mapping

from turnkeep.core.admin.discovery import goal_in
from turnkeep.core.admin.review import coverage
from turnkeep.core.base.documents import digest
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.authority import is_inside_turn
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.model.agents import AgentState, AllowanceUse
from turnkeep.core.model.blockers import Blocker, Effort, Gate
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import ONLY, TotalChange
from turnkeep.core.model.decision import HELD_OUT_CHECK
from turnkeep.core.model.exam import HeldOutRun
from turnkeep.core.model.goal import MAX_GOAL_FILE_BYTES, Outcome
from turnkeep.core.model.head import Branch, Head, Revision
from turnkeep.core.model.outcomes import Measurement, measurement_key
from turnkeep.core.model.record import converter
from turnkeep.core.model.roles import PLAN_IS_READY
from turnkeep.core.model.status import (
    BranchStatus,
    DeniedStatus,
    HostStatus,
    OpenGate,
    OpenTurnStatus,
    OpenWait,
    OutcomeStatus,
    Status,
    TodoCounts,
    UndeliveredStatus,
    WindowStatus,
)
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.machine import ReadFile
from turnkeep.core.ports.runs import ListRuns
from turnkeep.core.rules import budget, liveness
from turnkeep.core.rules.guard import is_stale
from turnkeep.core.rules.hosts.denials import allowing_line
from turnkeep.core.rules.hosts.failures import TABLE as FAILURES
from turnkeep.core.rules.hosts.fallback import outages_of
from turnkeep.core.rules.next_step import (
    merge_command,
    plan_command,
    raise_command,
    workers_command,
)
from turnkeep.core.rules.todos import total


@program
def status(caller: Caller) -> Steps[Status]:
    """It neither verifies nor probes, and writes nothing."""
    summary = yield from read_summary_and_tree(caller)
    head, terms = summary.head, summary.terms
    stands = liveness.standing(caller, summary, (yield from ListRuns()))
    hides = any(each.held_out for each in terms.outcomes) and (yield from is_inside_turn(caller))
    total_change = yield from Read(TotalChange, ONLY)
    outcomes = []
    for outcome in terms.outcomes:
        outcomes.append((yield from _outcome(summary, outcome, hides_held_out=hides)))
    holds = sorted(summary.active_blockers.values(), key=lambda hold: hold.since)
    gates = []
    for gate in filter(None, (hold.gate for hold in holds)):
        gates.append(_gate(caller, (yield from require(Gate, gate))))
    agents = yield from Scan(AgentState)
    proof = (
        head.verification
        if head.verification and head.verification["passed"] and not head.unseen
        else None
    )
    if terms.review and not (summary.review and summary.review.clears):
        proof = None
    requirements, review = yield from coverage(caller, summary, proved=stands.state == "proved")
    differs, then = (yield from file_differs(caller, summary.revision)), stands.then
    if differs and not terms.outcomes and any(it.question == PLAN_IS_READY for it in holds):
        then = caller.command("apply")
    return {
        "goal": caller.goal,
        "objective": terms.objective,
        "root": caller.root,
        "revision": head.revision,
        "now": summary.now,
        "state": stands.state,
        "reason": stands.reason,
        "until": stands.until,
        "running": stands.running,
        "interrupted": stands.interrupted,
        "stopped": stands.stopped,
        "stale": is_stale(summary),
        "proof": proof,
        "amended": proof.get("amended", []) if proof else [],
        "changes": total_change.counts if total_change else {},
        "left_out": head.left_out or {},
        "branch": head.branch and _branch(caller, head.branch, summary.unmerged),
        "file_differs": differs,
        "outcomes": outcomes,
        "requirements": requirements,
        "review": review,
        "passed_before_work": bool(head.passed_before_work),
        "plan": plan_command(summary),
        "todos": _todo_counts(head.todos),
        "budget": budget.statement(terms.budget, head, len(summary.leases)),
        "raise_limit": raise_command(caller, summary) if stands.state == "out_of_budget" else None,
        "window": _window(summary),
        "allowances": _allowances(agents, summary.now),
        "hosts": _hosts(summary, agents),
        "denied": (yield from _denied(summary)),
        "undelivered": _undelivered(head),
        "gates": gates,
        "waits": [_wait(hold) for hold in holds if not hold.gate],
        "open_turns": [
            OpenTurnStatus(
                turn=each.turn,
                todo=each.todo,
                agent=each.agent,
                attempts=each.attempts,
                expired=each.expires_at <= summary.now,
            )
            for each in summary.open_turns
        ],
        "then": then,
    }


def file_differs(caller: Caller, revision: Revision) -> Steps[bool]:
    """A file that a later goal has taken is no longer this one's."""
    try:
        content = yield from ReadFile(revision.file_in(caller.root), MAX_GOAL_FILE_BYTES)
        if content is None or digest(content) == revision.file_digest:
            return False
        if (yield from goal_in(content)) not in (None, caller.goal):
            return False
        # Imported late: the file is nearly always as it was approved.
        from turnkeep.core.rules.goal_file.reading import parse_goal
        from turnkeep.core.rules.goal_file.signature import signature_of

        return signature_of(parse_goal(content)) != revision.signature
    except BadInput:
        return True


def _todo_counts(stored: Mapping[str, int]) -> TodoCounts:
    counts = Counter(stored)
    return TodoCounts(
        total=total(counts),
        done=counts["done"],
        claimed=counts["claimed"],
        open=counts["open"],
        dropped=counts["dropped"],
    )


def _gate(caller: Caller, gate: Gate) -> OpenGate:
    shown = OpenGate(id=gate.id, question=gate.question, todo=gate.work)
    if (change := gate.amendment) is None:
        return shown
    approve = caller.command("approve", gate.id)
    return shown | {"files": change["paths"], "diff": change["diff"], "approve": approve}


def _branch(caller: Caller, branch: Branch, unmerged: bool) -> BranchStatus:
    merge = merge_command(caller, branch)
    return {
        "name": merge.branch,
        "remote": merge.remote,
        "tip": branch["tip"],
        "merged": not unmerged,
        "merge": merge,
        "run": workers_command(caller, branch),
    }


def _outcome(summary: Summary, outcome: Outcome, *, hides_held_out: bool) -> Steps[OutcomeStatus]:
    standing = summary.outcomes.get(outcome.id)
    if standing is None:
        state = "unchecked"
    elif not standing.passing:
        state = "failing"
    else:
        state = "proved" if summary.tree in (None, standing.tree) else "stale"
    finding = standing and standing.finding
    if finding and outcome.held_out and not hides_held_out:
        whole = yield from Read(HeldOutRun, outcome.id)
        finding = (
            whole.finding if whole and whole.finding["status"] == finding["status"] else finding
        )
    best = None
    if (number := summary.head.best_measurements.get(outcome.id)) is not None:
        best = yield from require(Measurement, measurement_key(outcome.id, number))
    return {
        "id": outcome.id,
        "title": outcome.title,
        "state": state,
        "requirements": list(outcome.requirements),
        "check": HELD_OUT_CHECK if outcome.held_out and hides_held_out else outcome.check,
        "metric": converter.unstructure(outcome.metric),
        "best": best.value if best else None,
        "evidence": {**finding, "turn": standing.turn, "at": standing.at}
        if standing and finding
        else None,
    }


def _window(summary: Summary) -> WindowStatus | None:
    if (window := summary.terms.budget.window) is None:
        return None
    used = budget.added(charge.usage for charge in summary.charges)
    return {
        "length_hours": window.hours,
        "meters": {
            meter.name: {"limit": limit, "spent": meter.amount(used.get(meter.unit, 0))}
            for meter in budget.METERS
            if (limit := budget.limit_of(window, meter)) is not None
        },
    }


def _allowances(agents: list[AgentState], now: float) -> list[AllowanceUse]:
    current = [
        each for agent_state in agents for each in agent_state.allowances if each["resets_at"] > now
    ]
    by_use = sorted(current, key=lambda allowance: allowance["used_percent"])
    return list({(each.get("host"), each["window"]): each for each in by_use}.values())


def _hosts(summary: Summary, agents: list[AgentState]) -> list[HostStatus]:
    shares, share = summary.head.hosts or {}, summary.terms.budget.allowance_percent
    outages = (each for state in agents for each in outages_of(state, share, summary.now))
    out = {each["host"]: each for each in outages if each["until"] > summary.now}
    return [
        HostStatus(
            host=host,
            spent=budget.amounts(shares.get(host, {})),
            partial=budget.PARTIAL in shares.get(host, ()),
            out=FAILURES[out[host]["kind"]].words if host in out else None,
            until=out[host]["until"] if host in out else None,
        )
        for host in sorted({*shares, *out})
    ]


def _denied(summary: Summary) -> Steps[list[DeniedStatus]]:
    """On work that is still to do, and but for what a person has allowed since."""
    allowed = {entry for host in summary.terms.hosts.values() for entry in host.allow}
    in_hand, shown = {each.todo for each in summary.open_turns}, []
    for work, denial in (summary.head.denied or {}).items():
        calls = [call for call in denial["calls"] if call not in allowed]
        if calls and (work in in_hand or (yield from Read(Effort, work))):
            fix = allowing_line(denial | {"calls": calls})
            shown.append(DeniedStatus(todo=work, calls=calls, fix=fix))
    return shown


def _undelivered(head: Head) -> list[UndeliveredStatus]:
    return [
        UndeliveredStatus(
            route=each["route"],
            event=each["event"]["event"],
            fault=each["fault"],
            tries=each["tries"],
            retry_at=each["due_at"],
        )
        for each in head.notices or ()
        if each["fault"]
    ]


def _wait(hold: Blocker) -> OpenWait:
    return {"todo": hold.work, "until": hold.until, "probe": hold.probe, "deadline": hold.deadline}
