"""Deciding: all that needs no host is done first, until the guard has nothing more to ask for."""

from functools import partial

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.summary import read_summary_and_tree
from turnkeep.core.ledger.transaction import Transaction, amend, record_clock_change, transact
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import ONLY, OpenUndo
from turnkeep.core.model.goal import Terms
from turnkeep.core.model.roles import REVIEW
from turnkeep.core.model.summary import Summary
from turnkeep.core.ports.clock import Now
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.shell import SandboxFault
from turnkeep.core.rules import guard
from turnkeep.core.rules.guard import Verdict
from turnkeep.core.rules.leases import merging_holder
from turnkeep.core.turn.admission import Admission
from turnkeep.core.turn.alerts.notifying import send_notices
from turnkeep.core.turn.proof.check_runner import CheckRunner


def decide(caller: Caller, runner: CheckRunner | None = None) -> Steps[Admission]:
    """`runner` has the passes of a turn that has only just been judged."""
    runner = runner or CheckRunner(caller.parallel_checks)
    summary = yield from read_summary_and_tree(caller)
    yield from _require_sandbox(summary.terms)
    if (yield from _catch_up(caller, summary)):
        runner.known.clear()  # A probe or an undo may have changed what no fingerprint shows.
        summary = yield from read_summary_and_tree(caller)
    if summary.worker is not None:
        from turnkeep.core.turn.commits.tip import move_to_tip

        summary = yield from move_to_tip(summary)
    while (verdict := guard.decide(summary)).decision == "ready":
        if verdict.work == REVIEW:
            summary = yield from _tend_review(caller, summary)
        else:
            summary = yield from _verify(caller, summary, runner)
    runner.known.clear()
    uncounted = summary.head.counted_at_revision != summary.head.revision
    if verdict.decision == "run" and uncounted and not summary.own_turn:
        yield from _count_tests(caller, summary)
        return (yield from decide(caller))
    if unfenced := merging_holder(summary, verdict.work):
        from turnkeep.core.turn.commits.tip import fence

        yield from fence(caller, summary, unfenced)
        return (yield from decide(caller))
    yield from announce(caller, summary, verdict)
    return Admission(summary, verdict)


def announce(caller: Caller, summary: Summary, verdict: Verdict) -> Steps[None]:
    """Log the budget's end, once for each revision, and send what notices are due."""
    unannounced = summary.head.exhausted_at_revision != summary.head.revision
    if exhausted := verdict.decision == "out_of_budget" and unannounced:
        yield from amend(partial(_log_exhaustion, verdict.reason))
    if exhausted or summary.head.outbox or summary.head.notices:
        yield from send_notices(caller)


def _require_sandbox(terms: Terms) -> Steps[None]:
    if terms.proof.sandbox and (why := (yield from SandboxFault())):
        raise BadInput(
            "no_sandbox",
            f"The goal's checks must run in a sandbox. {why}",
            phrase(
                "Put that right, or remove `sandbox` from [proof] and run: {}", command("apply")
            ),
        )


def _count_tests(caller: Caller, summary: Summary) -> Steps[None]:
    from turnkeep.core.turn.proof.verification import count_tests

    if summary.worker is None:
        return (yield from count_tests(summary, caller.root))
    from turnkeep.core.turn.commits.tip import alone_at_tip

    yield from alone_at_tip(count_tests(summary, caller.root))


def _verify(caller: Caller, summary: Summary, runner: CheckRunner) -> Steps[Summary]:
    if summary.worker is not None:
        from turnkeep.core.turn.commits.tip import verify_tip

        return (yield from verify_tip(caller, runner))
    from turnkeep.core.turn.proof.verification import verify

    # The tree that the checks left is taken as it is, or one that never rests is never proved.
    return (
        yield from read_summary_and_tree(caller, (yield from verify(summary, caller.root, runner)))
    )


def _tend_review(caller: Caller, summary: Summary) -> Steps[Summary]:
    from turnkeep.core.turn.vetoes import tend_gate

    yield from transact(partial(tend_gate, summary.tree))
    return (yield from read_summary_and_tree(caller, summary.tree))


def _catch_up(caller: Caller, summary: Summary) -> Steps[bool]:
    """Finish what others left, and tend the waits. Returns whether the ledger was touched."""
    set_back = yield from record_clock_change(summary.head, (yield from Now()).wall)
    unsettled = [lease for lease in summary.leases if lease.written_back]
    for lease in unsettled:
        from turnkeep.core.turn.settlement import finish_settling

        yield from transact(partial(finish_settling, lease.turn))
    waits = () if summary.head.paused else summary.blockers.values()
    due = [wait for wait in waits if wait.is_due(summary.now)]
    for wait in due:
        from turnkeep.core.turn.waits import check_wait

        yield from check_wait(wait, summary.terms, caller.root)
    committed = False
    if summary.terms.turn.commit and not summary.unmerged:
        from turnkeep.core.turn.proof.committed_proof import catch_up_on_commits

        committed = yield from catch_up_on_commits(summary, caller.root)
    taken_back = yield from _notice_undoing(caller, summary)
    return bool(set_back or unsettled or due or committed or taken_back)


def _notice_undoing(caller: Caller, summary: Summary) -> Steps[bool]:
    """Finish an undo that was cut short, and see whether a person has reverted a best result."""
    if summary.own_turn or not summary.head.turns:
        return False
    if unfinished := (yield from Read(OpenUndo, ONLY)):
        from turnkeep.core.turn.undo.undoing import finish_for_another

        yield from finish_for_another(caller, unfinished)
    if not summary.terms.turn.commit:
        return bool(unfinished)
    from turnkeep.core.turn.undo.best_results import notice_reverts

    return (yield from notice_reverts(caller.root)) or bool(unfinished)


def _log_exhaustion(reason: str, txn: Transaction) -> None:
    if txn.head.exhausted_at_revision != txn.head.revision:
        txn.update(exhausted_at_revision=txn.head.revision)
        txn.log("out_of_budget", reason)
