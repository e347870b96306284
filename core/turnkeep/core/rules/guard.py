"""May a turn run, and on what? One pure function of the summary.

The rules are tried in the order of `RULES`, and the first that has a verdict gives it.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from turnkeep.core.base.problem import Exit
from turnkeep.core.base.text import counted, excerpt
from turnkeep.core.model.blockers import WHOLE_GOAL, Blocker
from turnkeep.core.model.roles import PLAN, REVIEW, role_of
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.todos import outcome_of
from turnkeep.core.rules import budget as meters
from turnkeep.core.rules.leases import first_to_take
from turnkeep.core.rules.todos import open_in

VerdictKind: TypeAlias = Literal[
    "run", "ready", "waiting", "paused", "needs_person", "out_of_budget", "proved"
]
"""`ready` says that a step which needs no host comes first, such as verifying the outcomes."""

EXITS: dict[VerdictKind, Exit] = {
    "run": Exit.OK,
    "ready": Exit.OK,
    "proved": Exit.PROVED,
    "waiting": Exit.WAITING,
    "paused": Exit.WAITING,
    "needs_person": Exit.NEEDS_PERSON,
    "out_of_budget": Exit.OUT_OF_BUDGET,
}


class Verdict(NamedTuple):
    decision: VerdictKind
    reason: str
    work: str | None = None
    until: float | None = None
    """When it is worth asking again."""


def _paused(summary: Summary) -> Verdict | None:
    return Verdict("paused", "A person paused the goal.") if summary.head.paused else None


def _own_open_turn(summary: Summary) -> Verdict | None:
    if lease := summary.own_turn:
        return Verdict("run", f"Turn {lease.turn} is still open.", lease.todo)
    return None


def _checks_pass(summary: Summary) -> bool:
    last = summary.head.verification
    if last is None or summary.open_todos or summary.head.unseen:
        return False
    return last["passed"] and summary.tree in (None, last["tree"])


def _awaits_review(summary: Summary) -> bool:
    cleared = summary.review is not None and summary.review.clears
    return summary.terms.review is not None and _checks_pass(summary) and not cleared


def _review_gate_due(summary: Summary) -> Verdict | None:
    """A review that keeps the goal from its proof has a gate, and no other review has."""
    review, hold = summary.review, summary.blockers.get(REVIEW)
    if hold is not None and (review is None or review.gate != hold.gate):
        return Verdict("ready", f"{hold.gate} is about an earlier result.", REVIEW)
    if hold is None and review is not None and _awaits_review(summary):
        return Verdict("ready", "The review of this tree did not pass.", REVIEW)
    return None


def _proved(summary: Summary) -> Verdict | None:
    if not _checks_pass(summary) or _awaits_review(summary) or summary.wants_review:
        return None
    reason = "No todo is open, and every outcome passed its check."
    if (review := summary.review) and review.clears:
        overruled = f"A person approved {review.gate}, though the review did not pass."
        reason += f" {'The review passed.' if review.passed else overruled}"
    return Verdict("proved", reason)


def _work_is_on_branch(summary: Summary) -> Verdict | None:
    if not summary.unmerged:
        return None
    return Verdict(
        "needs_person",
        "The goal's branch has work that this tree lacks. Run with workers, or merge it first.",
    )


def _verification_due(summary: Summary) -> Verdict | None:
    if not summary.terms.outcomes or summary.open_todos or _checks_pass(summary):
        return None
    last = summary.head.verification
    # While another agent is at work on a failing outcome, the tree is expected to change.
    if last and summary.failing and (summary.tree in (None, last["tree"]) or summary.live_turns):
        return None
    return Verdict("ready", "The outcomes have not been checked on this tree.")


def _awaiting_answer(blocker: Blocker) -> Verdict:
    return Verdict("needs_person", f"{blocker.gate}: {excerpt(blocker.question or '', 500)}")


def _all_work_held(summary: Summary) -> Verdict | None:
    holds = summary.active_blockers
    if everything := holds.get(WHOLE_GOAL):
        return _awaiting_answer(everything)
    if next_work(summary) is not None:
        return None
    wakes = [hold.wakes_at for hold in holds.values() if hold.wakes_at is not None]
    if summary.live_turns:
        soonest = min([*wakes, *(lease.expires_at for lease in summary.live_turns)])
        return Verdict("waiting", "Other agents hold all the work that is ready.", until=soonest)
    if wakes:
        return Verdict("waiting", "All the work that is ready is waiting.", until=min(wakes))
    if gate := next(iter(holds.values()), None):
        return _awaiting_answer(gate)
    left = counted(summary.head.todos.get("set_aside", 0), "todo")
    return Verdict("needs_person", f"What is left is deferred or a person's own ({left}).")


def _budget_spent(summary: Summary) -> Verdict | None:
    budget, live = summary.terms.budget, summary.live_turns
    # A live turn may yet release its reservation.
    committed = meters.added([summary.head.spent, {"turns": len(summary.leases) - len(live)}])
    if meter := meters.reached(budget, committed):
        limit = meters.limit_of(budget, meter)
        return Verdict("out_of_budget", f"The budget is spent ({meter.name} = {limit}).")
    if committed["turns"] + len(live) >= budget.turns:
        soonest = min(lease.expires_at for lease in live)
        return Verdict("waiting", "Other agents hold the budget's last turns.", until=soonest)
    return None


def _window_full(summary: Summary) -> Verdict | None:
    if (window := summary.terms.budget.window) is None:
        return None
    reserved = len(summary.live_turns)
    used = meters.added([{"turns": reserved}, *(charge.usage for charge in summary.charges)])
    if (meter := meters.reached(window, used)) is None:
        return None
    until = meters.reopens_at(window, summary.charges, reserved) or min(
        (lease.expires_at for lease in summary.live_turns), default=None
    )
    limit = f"{meter.name} = {meters.limit_of(window, meter)}"
    return Verdict("waiting", f"The {window.hours:g}-hour window is full ({limit}).", until=until)


def _allowance_used(summary: Summary) -> Verdict | None:
    share = summary.terms.budget.allowance_percent
    # With a fallback, another host may have allowance left: see `fallback.outages_of`.
    state = summary.agent_state
    if share is None or state is None or state.has_fallback or summary.terms.fallbacks:
        return None
    for allowance in state.allowances:
        if allowance.get("host", state.host) != state.host:
            continue
        if allowance["used_percent"] >= share and allowance["resets_at"] > summary.now:
            reason = (
                f"{allowance['used_percent']:g}% of the subscription's {allowance['window']} "
                f"allowance is used, and the goal stops at {share:g}%."
            )
            return Verdict("waiting", reason, until=allowance["resets_at"])
    return None


def _best_ready_work(summary: Summary) -> Verdict | None:
    if (work := next_work(summary)) is None:
        return None
    if work == PLAN:
        return Verdict("run", "The goal has no approved plan.", work)
    if work == REVIEW:
        return Verdict("run", "The result has not been reviewed.", work)
    failing = outcome_of(work)
    if failing in (summary.head.unseen or ()):
        return Verdict("run", f"Outcome {failing} has a requirement that no agent has seen.", work)
    reason = f"Outcome {failing} fails its check." if failing else "This is the best ready todo."
    return Verdict("run", reason, work)


RULES: tuple[Callable[[Summary], Verdict | None], ...] = (
    _paused,
    _own_open_turn,
    _review_gate_due,
    _proved,
    _work_is_on_branch,
    _verification_due,
    _all_work_held,
    _budget_spent,
    _window_full,
    _allowance_used,
    _best_ready_work,
)


def decide(summary: Summary) -> Verdict:
    return next(verdict for rule in RULES if (verdict := rule(summary)))


def obstacles(summary: Summary) -> list[Verdict]:
    """Every reason why no turn can start, of which `decide` gives only the first."""
    summary = summary._replace(agent="")
    if _proved(summary):
        return []
    rules = [_paused, _budget_spent, _window_full]
    if not _verification_due(summary):
        rules.insert(1, _all_work_held)
    return [verdict for rule in rules if (verdict := rule(summary))]


def without_host(verdict: Verdict) -> Verdict:
    """For an agent that drives itself, which takes no other role than work."""
    if verdict.decision != "run" or (role := role_of(verdict.work)) == "work":
        return verdict
    reason = f"The {role} is for a host that turnkeep starts, and not for the agent at work."
    return Verdict("needs_person", reason, verdict.work)


def next_work(summary: Summary) -> str | None:
    def first_of(work: list[str]) -> str | None:
        return first_to_take(summary, (it for it in work if it not in summary.active_blockers))

    if not summary.terms.outcomes:
        return first_of([PLAN])
    if summary.wants_review or _awaits_review(summary):
        return first_of([REVIEW])
    if not summary.open_todos:
        return first_of(summary.failing)
    return first_of(summary.ready) or first_of(_beside_blocked_todos(summary))


def _beside_blocked_todos(summary: Summary) -> list[str]:
    """Todos that wait hold back only the outcomes that they serve, or all if one names none."""
    waiting = {
        each.id: summary.head.todos.get(open_in(each.id), 0) for each in summary.terms.outcomes
    }
    if not summary.active_blockers or sum(waiting.values()) < summary.open_todos:
        return []
    return [work for work in summary.failing if not waiting[outcome_of(work) or ""]]


def goal_state(summary: Summary) -> tuple[str, Verdict]:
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
    if verdict.decision == "run" and verdict.work == REVIEW:
        return "ready", verdict._replace(reason="Every check passes. The review is next.")
    if verdict.decision == "run":
        return "ready", verdict._replace(reason=f"The next turn is on {verdict.work}.")
    if is_stale(summary):
        return "ready", verdict._replace(reason="The tree has changed since the proof.")
    return verdict.decision, verdict


def is_stale(summary: Summary) -> bool:
    last = summary.head.verification
    return last is not None and last["passed"] and summary.tree not in (None, last["tree"])
